"""The English that is common to all problems. Phrases follow the rules of `core.vocabulary`."""

# Role -> phrases. A phrase may have several roles; the reader takes the one that fits its place.
GRAMMAR = {
    "and": "and, &, plus, as well as, vs\\.?, versus, against, compared (to|with), and also",
    "or": "or, nor",
    "to": "to, through, thru, up to, down to, till, until, \\.\\.\\.?",
    "between": "between",
    "then": "then, followed by, afterwards?, next, first",
    # What may stand between a name and its value.
    "link": "=, :, of, is, are, be, being, at, to, as, set, equals?, equal to, should, must, was, a, an, the, about,"
    " approx\\.?, approximately, roughly, around, exactly, just, only, ~, ≈, \\(, #, no\\.(?= \\d), from, between, values?,"
    " fixed, constant, held, kept, over, across, namely, now, say",
    # What may stand between a value and its name.
    "adjective": "initial, starting, equiaxed, random, seed, total, different, square, wide, long, uniform, base, of,"
    " in, mean, average, diffuse, evenly spaced, equally spaced, \\)",
    # Before a value these change its meaning, unless they announce its field: "by 100 K", "until 4000 ns".
    "guard": "to, up to, down to, until, till, by, after, over, under, within, each, final, last, remaining, left,"
    " reach(es|ing)?, ends? (up )?with, ending (up )?with, leav(e|es|ing), another, further, extra, additional, more,"
    " first, past, before, between, through",
    # These need a value nearby: "a fine 80x80 mesh", but not "a large box".
    "qualifier": "fine, finer, coarse, coarser, large, larger, big, bigger, small, smaller, tiny, high, higher, low,"
    " lower, long, longer, short, shorter, wide, wider, narrow, narrower, thin, thinner, thick, hot, hotter, cold,"
    " colder, cooler, warm, warmer, elevated, moderate, modest, more, fewer, many, increased?, decreased?, raised?,"
    " reduced?, extend(ed)?, bump(ed)?",
    "vary": "sweep(s|ing)?, swept, scan(s|ning)?, vary(ing)?, varied, various, several, multiple, different, a few,"
    " (a )?range of, (a )?series of, (effect|influence|impact|role)s? of, (as a )?function of, depend(s|ence|ency)? on,"
    " sensitivity to",
    "compare": "compar(e|es|ing|ison), both, each, either, sweep(s|ing)?",
    "pair": "respectively, paired, pairwise, zip(ped)?",
    "not": "no, not, non, without, w/o, never, don['’]?t, do not, doesn['’]?t, disabled?, avoid, skip, omit, ignor(e|ing),"
    " neglect(ing)?, forbid(den)?, (turn|switch) off, no need (to|for), (don['’]?t|do not) (need|want)( to)?, nor",
    "instead": "instead of, rather than, in place of",
    "off": "off, false, disabled, forbidden, not allowed",
    "also": "also, add(ing)?, too, as well, in addition, additionally",
    "default": "defaults?, standard, usual, same, unchanged, tabulated, built in",
    "step before": "steps?, step size, increments?, intervals?, spacing, every, by, spaced, stepping( by)?",
    "step after": "steps?, increments?, intervals?, apart, spacing",
    "count after": "steps, points, values, runs, cases, levels, simulations, samples, increments",
    "idle": "(i['’]?m|i am) not sure, (i )?(don['’]?t|do not) (care|mind|know), doesn['’]?t matter, no preference,"
    " if (possible|you can|you could|that helps), how many, how (long|large|big|fast|quickly|much), a look, e\\.g\\., i\\.e\\.,"
    " nothing (else|fancy|special), (is|are) fine, so that, as a (check|test), sanity check, side by side,"
    " (all|every) combinations?, full factorial, (at|for) each( one)?, in (one|a single) go, let me know, thank you,"
    " a (quick|short|brief) (run|test|simulation|summary|report|study), out of the box, no (rush|hurry), at the end",
}

# Words that never change what is to be simulated. A word is also filler with -s, -ed, -ing or -ly added.
FILLER = frozenset(
    """
    a able about accordingly accurate achieve across actual actually additionally adjust advance advice advisor
    afternoon again agree ahead aim alike all allow alone along already alright also alter although always am among an
    analyse analysis analyze and answer any anyone anything anyway appear applicable apply appreciate approach
    appropriate approximate are arise around arrangement article as asap ask aspect assess assignment assistant
    associated assume at attempt author automatic available aware back base baseline basic basically basis be because
    become been begin beginning behave behavior behaviour behind being believe benchmark benchmarking best better bit
    boss both brief bring btw build built but calc calculate calculation call can capture care careful carry case
    certain chance change chapter characterise characterised characterize characterized chart cheap check cheers choose
    chosen class classic clean clear code collaborator colleague collect combination combine come command comment common
    comparison compile complete compose comprise comprised computation computational compute concern concerning conclude
    conclusion condition conduct conference confident configuration configure confirm confirmation consequently consider
    consist consistent consisting constant construct contain context control convenient conventional copy correct
    correspond could couldn't course coursework cover create csv curious currently curve customer data deadline deal
    dear decide decline define deliver demo demonstrate demonstration depict derive describe description design desire
    detail detailed determine develop diagram did differ difference directly discover discuss display distinct do
    document does doing done draft draw drop due during each earlier easily easy else employ enable end engineer enough
    ensure enter entire equal especially essentially establish estimate etc evaluate even evening evenly eventually ever
    everything evidence evolution evolve exact examine example excuse execute exercise exist expect expected explain
    explanation explore express extract extraction fair fall far favor favour feature featuring fed feed feel figure
    file fill finally find finish fit fitted fitting fix folder folks follow following for formal format forward found
    framework friend from full fun furthermore fyi gather general generate get gimme give given glad go goal goes going
    gonna good got graph graphs grateful great group guess guy had handle happen happy has have haven't having he hear
    held hello help helpful hence here hey hi hiya hold holding homework honestly hope hosted how however hurry i i'd
    i'll i'm i've idea identical identify if illustrate imagine implement important in include including inclusive
    indeed indicate info information init initial initialisation initialise initialization initialize input inquire
    inside insight inspect instance instead instruct intend intention interest interested interesting into introduce
    investigate investigation involve is isn't issue it it's its itself job just keep kept kick kind kindly know
    knowledge known lab label launch learn leave lecture lecturer let let's lets like likewise line list literature
    little locate look looks lot love madam made main mainly maintain make manage manner manuscript matter may maybe me
    meant measure measuring meet meeting mention merely method might mind mine mode model modeling modelled modelling
    modify moment monitor morning much must my myself name namely necessary need needed new nice normal note notice now
    numerical objective observation observe obtain obviously of offer often oh ok okay on once one ones only operate
    opinion option ordinary original other otherwise our out outcome output outputs overall override overview overwrite
    own paper parameter parameterisation parameterization params particular pass perform perhaps person phd physical
    physically physics pick picked place plain plan please plot plotted plotting pls plug plz point populate position
    possible post postdoc practice precise predict prefer preferably preliminary prepare present presentation preset
    presume pretty previous previously print prior probably problem procedure proceed process produce prof professor
    program progress project promptly proper proposal propose provide publication publish pull pure purpose put quantify
    quantitative quantity query question quick quickest quite ran re read ready realistic really reason reasonable
    recall receive recent recommend record recreate redo refer reference regard regarding regards regular relate
    relation relationship relevant remain remember reminder render repeat repeatable replicate reply report represent
    representative reproduce reproducibility reproducible request require rerun research researcher respect respond
    response rest result resulting retain return reveal review reviewer right routine run running sake sample sanity
    save say scenario scheme scientific script search see seek seem seen select seminar send sense separate serve
    session set setting setup setups shall share she shoot should show shown sim similar simple simplest simply simulate
    simulation sincerely single sir sit situation sized sketch slide so software solution solve solver some somebody
    someone something somewhat soon sorry sort sound speak spec specific specifically specify specimen spin stage stand
    start starting state statement stay stick still store story straightforward strictly student studied studies study
    stuff subject submit subsequently such suffice suggest suit suitable summarise summarize summary supervisor supply
    support suppose sure surely swap switch system table take taken talk task teach team technique tell term test
    testing text textbook thank thanks that that's the their them then theoretical there thereby therefore thereof these
    thesis they thing think this those though throughout thus thx tidy time title today together tomorrow tonight tool
    topic total toy trace track treat trend trial true truly trust try turn tutorial ty type typical uh undergo
    understand up upon us use used useful user using usual utilise utilize validate validation value vanilla variant
    verification verify version very via view virtual visible visual visualisation visualise visualization visualize
    wanna want was watch way we we'd we'll we're welcome well were what what's whatever when where whether which
    whichever while whilst who whole whose why will wish with wonder wondering word work worth would would've write yeah
    yep yes yet yield you you'd you'll you're your yourself
    """.split()  # noqa: SIM905
)


def is_filler(word: str) -> bool:
    word = word.lower().replace("’", "'")
    stems = [word.removesuffix(ending) for ending in ("s", "es", "d", "ed", "ing", "ly")]
    return word in FILLER or any(len(stem) > 2 and stem in FILLER for stem in [*stems, word.removesuffix("ing") + "e"])

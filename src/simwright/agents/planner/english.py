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
    " fixed, constant, held, kept, over, across, namely, now, say, (set|changed?|fixed) (it )?to, w/",
    # What may stand between a value and its name.
    "adjective": "across, thick, in size, (on a|per|(on|along) each) (side|edge), (nos?\\.?|numbers?) of, initial, starting, equiaxed, elements?, cells?, pure, little, distinct, random(ly)? (seeded|placed), random, seed, total, different, square, wide, long, uniform, base,"
    " mean, average, diffuse, evenly spaced, equally spaced, \\)",
    # Before a value these change its meaning, unless they announce its field: "by 100 K", "until 4000 ns".
    "guard": "to, up to, down to, until, till, by, after, over, under, within, each, final, last, remaining, left,"
    " reach(es|ing)?, ends? (up )?with, ending (up )?with, leav(e|es|ing), another, further, extra, additional, more,"
    " first, past, before, between, through, (end|finish|stop)(s|ing)? (up )?(at|with), gives?(?! me| us), yields?,"
    " to (get|obtain|have|achieve|produce|give)( to)?, (get|go)(e?s)? (down )?to",
    # Before a name these make its value a goal, not a setting: "until the grain size is 200 nm".
    "goal": "until, till, final, eventual, resulting, reach(es|ing)?, when, once, so that, gives?(?! me| us), yields?,"
    " to (get|obtain|have|achieve|produce|give), (end|finish|stop)(s|ing)? (up )?(at|with), goal, desired, expected",
    # What may stand beside "and" between two values of a sweep.
    "again": "once, one, another, the other, also, again, run, case, a, an, the, with, using, for, at, in, of",
    "one run": "(single|just one|only one|one single|the same) (run|simulation)",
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
    "count after": "steps, pts, points, values, runs, cases, levels, simulations, samples, increments, combinations,"
    " reali[sz]ations, repeats, replicates, replicas, variants, options, ways, times over",
    "idle": "(i['’]?m|i am) not sure, (i )?(don['’]?t|do not) (care|mind|know), doesn['’]?t matter, no preference,"
    " if (possible|you can|you could|that helps), how many, how (large|big|fast|quickly|rapidly|much), a look, e\\.g\\., i\\.e\\.,"
    " nothing (else|fancy|special), (is|are) fine, so that, as a (check|test), sanity check, side by side,"
    " (all|every) combinations?, full factorial, (at|for) each( one)?, in (one|a single) go, let me know, thank you,"
    " a (quick|short|brief) (run|test|simulation|summary|report|study), out of the box, no (rush|hurry), at the end,"
    " good day, have a (nice|good) day, (quick|lazy|dumb|one) q, many thanks, (if it is |if it['’]?s )?not too much (trouble|to ask), right (away|now), all right, spin up, stick (with|to),"
    " in order to, a (long|short) story, (chapter|figure|fig\\.?|table|slide|exercise|problem|question|week|reviewer|referee) #?\\d+,"
    " slides?, (and )?so on, error bars?, more or less, no (problem|worries), not (urgent|important), (at|from) the (very )?(start|beginning),"
    " for now, as (usual|before), the (rest|others?), all (the )?(other|remaining)( ones)?, first of all, my first, to (begin|start) with",
}

# Words that never change what is to be simulated. A word is also filler with -s, -ed, -ing or -ly added.
FILLER = frozenset(
    """
    a ability able about absolutely academic accept acceptable access accompany accordingly account accuracy accurate
    achieve acknowledge across actual actually additionally adequate adjust admit adopt advance advice advisable advise
    adviser advisor afraid afternoon again agenda agree ahead aim alas alike all allow allowed alone along already
    alright also alter although always am amazing among an analogous analyse analysis analyze and answer anticipate any
    anybody anyhow anyone anything anyway anywhere apiece apologies apologise apologize appear appendix applicable
    applied apply appreciate appreciated apprentice approach appropriate approximate archetypal archive are argue arise
    around arrange arrangement article as asap ascertain ask asks aspect assemble assess assignment assist assistant
    associated assume assure at attempt attention audience author automatic available await aware awesome b/c bachelor
    back bake bare base baseline basic basically basis be became because become been beforehand began begin beginner
    beginning begun behave behavior behaviour behind being believe benchmark benchmarking beneficial benefit best bet
    better bit blog boring boss both bother brief brilliant bring bro btw buddy budget build built business busy but
    calc calculate calculation calculator call came campaign can candidate canonical caption capture care careful carry
    case cause certain certainly chance change chapter characterise characterised characterize characterized chart cheap
    check checking cheer cheerio cheers choose chosen cite claim clarify class classic classmate classroom clean clear
    client coauthor code coffee collaboration collaborator colleague colleagues collect college combination combine
    combined come command commence comment commercial commercially commit committee common communicate company
    comparison competent compile complete complicated compose comprise comprised computation computational compute
    concern concerning concise conclude conclusion condition conduct conducting conference confident configuration
    configure confirm confirmation confused consequently consider consideration consist consistent consisting constant
    construct consult contact contain contained containing content context contribute control convenient conventional
    converge convergence conversation convince copy correct correspond corroborate could couldn't course coursework
    cover covering coworker create cross crossed crunch csv curiosity curious currently curve customary customer cute
    daily danke data dataset datasheet deadline deal dear debug decent decide deck decline deduce defence defense define
    definitely delighted deliver demo demonstrate demonstration department depict deploy derive describe description
    design desirable desire desired detail detailed determine develop diagram did differ difference difficult directly
    discover discuss dispatch display dissertation distinct distributed do doctor doctoral document does doing done dr
    draft draw drawn drop dude due during dwell each eager earlier ease easily easy editor educational effort elementary
    else email embed employ emulate enable enclosed enclosing end engineer english enjoy enlightening enough enquire
    ensure enter entire envisage equal equally equivalent especially essay essential essentially establish esteemed
    estimate etc evaluate even evening evenly eventually ever everyone everything everywhere evidence evolution evolve
    exact exam examine example excellent excited excuse execute exemplary exercise exhibit exist expect expectation
    expected experience expert explain explanation explicit explicitly explore express extent extract extraction eyeball
    fact faculty fair fairly faithfully fall familiar fancy fantastic far favor favorite favour favourite feasible
    feature featuring feedback feel fellow fetch fig figure file fill filled filling finally find finding finish fit
    fitted fitting fix folder folk folks follow following for forecast forget forgive formal format forward found
    framework friday friend friendly from full fun furnace furnish furthermore fwiw fyi garden gather gauge gave general
    generate generated generic generous gentlemen get getting gimme gist give given glad glance glimpse go goal goes
    going gone gonna good goodbye got gotten gracias grad grade graduate grant graph graphic graphical graphs grateful
    grazie great greet greeting group guess guidance guide guy guys habit habitual had hallo hand handle handout handy
    happen happy hardware has have haven't having he hear held hello help helpful hence her here hers hey hi highlight
    him hint his hiya hmm hold holding homework homogeneous honest honestly honour hope hopefully hosted how howdy
    however humble hurry i i'd i'll i'm i've id idea identical identify if ill illuminating illustrate illustration im
    imagine imitate immediately immersed impatient implement implementation important importantly impression in
    incidentally include including inclusive indeed indicate infer info inform information informative init initial
    initialisation initialise initialization initialize initially initiate input inquire inquiry inside insight inspect
    instance instead institute instruct instructive instructor intend intended intention interactive interest interested
    interesting intern interpret into intro introduce introductory intuition investigate investigation invite involve is
    isn't isolated isotherm issue it it's item its itself job journal judge just keen keep kept kick kind kinda kindest
    kindly kindness know knowledge known lab label labmate lady language laptop latest launch lazy learn learning leave
    lecture lecturer lesson let let's lets letter like likewise list literature little locate located log lol lone look
    looking looks lot love lovely luck lunch machine madam made mail main mainly maintain maintained make makes manage
    manager manner manual manuscript master mate maths matter may maybe me meaning meaningful meant measure measured
    measuring meet meeting memo mention mentor merci merely message method metric might mimic mind mine minimal mistake
    mode model modeling modelled modelling modify moment monday monitor morning mr mrs mtg much must my myself nah name
    namely naturally neat necessary need needed needful new newbie newcomer nice nicely nominal nope normal note
    notebook noted notice novice now numerical numerically objective obliged observation observe observed obtain
    obviously occupy occupying occur of offer office often oh ok okay on once one ones only onset oops operate opinion
    opportunity option ordinarily ordinary organise organize original originally other otherwise our out outcome outline
    output outputs outset oven overall override overview overwrite own paper parameter parameterisation parameterization
    params pardon particular partner patience peek peer people perfect perfectly perform perhaps permit permitted person
    personally persuade phd physical physically physics pick picked pilot pipeline place placed plain plan pleasant
    please pleased pleasure plot plotted plotting pls plug plz point polite populate populated portray possible post
    postdoc poster practical practice precise precisely predict prefer preferably preference preliminary preparation
    prepare prescribe prescribed present presentation preset presume pretty preview previous previously primarily
    principal print prior priority probably problem procedure proceed process produce prof professional professor
    program progress project prompt promptly proof proper proposal propose prototype prove provide publication publish
    pupil pure purely purpose put quality quantify quantitative quantitatively quantity query question queue quick
    quickest quickie quite ran re read readily reading ready realisation realise realistic realization realize really
    reason reasonable recall receive recent recipe recommend record recover recreate redo refer referee reference regard
    regarding regards regular relate relation relationship relevant remain remark remember remind reminder render repeat
    repeatable replicate reply report represent representative reproduce reproducibility reproducible reproduction
    request requested require requirement rerun research researcher respect respected respectfully respective respond
    response rest resubmission result resulting retain retrieve return reveal review reviewer revise revision roughly
    routine run running rush said sake sample sanity satisfy saturday save saw say scatter scattered scenario schedule
    scheme scholar school science scientific scientist scope scratch script search see seek seem seen select selection
    semester seminar send senior sense sensible separate serve session set setpoint setpoints setting setup setups shall
    share she shortly should show showcase shown sim similar simple simplest simplicity simplified simply simulate
    simulation sincere sincerely single sir sit sits sitting situated situation sized sketch skim snag so software sole
    solitary solution solve solver some somebody someone something somewhat soon sorry sort sorta span spanning spans
    speak speaker spec specific specifically specification specify specimen spreadsheet stable staff start starter
    starting state stated statement statistical statistically stay steady still stock story straightaway straightforward
    strictly struggle stuck student studied studies study stuff style submit subsequent subsequently succinct such
    suffice sufficient suggest suit suitable summarise summarize summary sunday super supervisor supplementary supplied
    supply support suppose sure surely surrounded swap switch synthetic system ta table tabulate take taken talk task
    taught teach teacher team teammate technical technician technique tell term terribly test testing text textbook
    thank thankful thanking thanks that that's the their them then theoretical theorist there thereby therefore thereof
    these thesis they thing think this those though thought throughout thursday thus thx tidy tiled time title today
    together told tomorrow tonight tool topic total toy trace track trainee training treat trend trial tried trigger
    trivial trouble true truly trust try tuesday turn tutor tutorial ty type typical u ugh uh undergo undergrad
    undergraduate understand undertake university up upcoming update upon ur urgent urgently us use used useful user
    using usual utilise utilize validate validation valuable value vanilla variability variant verdict verification
    verify version very via view virtual visible visual visualisation visualise visualization visualize vital wanna want
    warmest was watch way we we'd we'll we're wednesday weekend welcome well went were what what's whatever when where
    whether which whichever while whilst whip who whole whose why will wise wish with witness wonder wonderful wondering
    word work workflow workshop worry worth worthwhile would would've write writing written wrote yeah yep yes yesterday
    yet yield yo you you'd you'll you're your yours yourself
    """.split()  # noqa: SIM905
)


def is_filler(word: str) -> bool:
    word = word.lower().replace("’", "'").removesuffix("'s")
    stems = [word.removesuffix(ending) for ending in ("s", "es", "d", "ed", "ing", "ly")]
    return word in FILLER or any(len(stem) > 2 and stem in FILLER for stem in [*stems, word.removesuffix("ing") + "e"])

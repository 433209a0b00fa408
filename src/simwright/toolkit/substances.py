"""Names of materials, so that one without data is still recognised as a material."""

import re

# Symbols that are also words, units or variables (In, As, K, C, W) are recognised by name only.
_ELEMENTS = """
Ag silver, Al aluminium aluminum, Au gold, Be beryllium, Bi bismuth, Cd cadmium, Ce cerium, Co cobalt, Cr chromium,
Cu copper, Fe iron, Ga gallium, Ge germanium, Hf hafnium, In indium, Ir iridium, Li lithium, Mg magnesium, Mn manganese,
Mo molybdenum moly, Na sodium, Nb niobium, Ni nickel, Pb lead, Pd palladium, Pt platinum, Pu plutonium, Re rhenium,
Rh rhodium, Ru ruthenium, Sb antimony, Si silicon, Sn tin, Ta tantalum, Th thorium, Ti titanium, U uranium, V vanadium,
W tungsten, Y yttrium, Zn zinc, Zr zirconium
"""
_AMBIGUOUS = {"Be", "In", "Re", "Th", "U", "V", "W", "Y"}
_COMPOUNDS = """
UO2 urania uranium_dioxide, Al2O3 alumina, ZrO2 zirconia, CeO2 ceria, MgO magnesia, SiC silicon_carbide,
SrTiO3 strontium_titanate, steel stainless_steel, brass, bronze, Inconel, Zircaloy, olivine, ice
"""

NAMES: dict[str, list[str]] = {
    symbol: [name.replace("_", " ") for name in names] or [symbol]
    for symbol, *names in (entry.split() for entry in f"{_ELEMENTS},{_COMPOUNDS}".split(","))
}
PHRASES = {symbol: ", ".join(names if symbol in _AMBIGUOUS else [symbol, *names]) for symbol, names in NAMES.items()}


def symbol_of(material: str) -> str:
    """The symbol for a known name or symbol in any case; any other text as it is."""
    typed = re.sub(r"\s+", " ", material.strip())
    return next((s for s, names in NAMES.items() if typed.lower() in map(str.lower, [s, *names])), typed)


def name_of(symbol: str) -> str:
    return NAMES.get(symbol, [symbol])[0]

# Characters, mostly Cyrillic and Greek, that pass for the ASCII one before them. Full-width and mathematical letters
# need no entry: Unicode normalisation maps those.
"a": аАαΑɑ
"b": ВΒЬ
"c": сСϲ
"d": ԁ
"e": еЕΕ
"g": ɡ
"h": һНΗ
"i": іІιΙı
"j": јЈ
"k": кКκΚ
"l": ӏǀ
"m": МΜ
"n": Νո
"o": оОοΟօ
"p": рРρΡ
"q": ԛ
"s": ѕЅ
"t": ТΤ
"u": υս
"v": ν
"w": ԝ
"x": хХχΧ
"y": уУΥ
"z": Ζ
"-": ‐–−
"'": ’‘

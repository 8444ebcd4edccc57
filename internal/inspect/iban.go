package inspect

import (
	"strconv"
	"strings"
)

// ibanLengths has the length of each country's IBANs.
var ibanLengths = func() map[[2]byte]int {
	const registry = `AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 DK18 DO28
		EE20 EG29 ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 IE22 IL23 IQ23 IS26 IT27 JO30 KW30
		KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MC27 MD24 ME22 MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29
		PT25 QA29 RO24 RS22 RU33 SA24 SC31 SD18 SE24 SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 YE30`
	lengths := map[[2]byte]int{}
	for entry := range strings.FieldsSeq(registry) {
		lengths[[2]byte{entry[0], entry[1]}], _ = strconv.Atoi(entry[2:])
	}
	return lengths
}()

func findIBANs(text []byte) (matches []span) {
	for i := 2; i < len(text); i++ {
		// The check digits are rarer than the country's letters.
		if !isDigit(text[i]) || !isLetter(text[i-1]) || !isLetter(text[i-2]) || isAlnum(byteAt(text, i-3)) || !isDigit(byteAt(text, i+1)) {
			continue
		}
		if iban, end := readIBAN(text, i-2); iban != "" {
			matches = append(matches, between(i-2, end))
			i = end
		}
	}
	return matches
}

// readIBAN returns the IBAN at start, in capitals and without spaces, and where it ends; or "".
func readIBAN(text []byte, start int) (iban string, end int) {
	length := ibanLengths[[2]byte{text[start] &^ 0x20, text[start+1] &^ 0x20}]
	if length == 0 {
		return "", 0
	}
	compact := make([]byte, 0, 34)
	for end = start; len(compact) < length; end++ {
		switch c := byteAt(text, end); {
		case isDigit(c):
			compact = append(compact, c)
		case isLetter(c):
			compact = append(compact, c&^0x20)
		case c != ' ' && c != '-' || !isAlnum(byteAt(text, end+1)):
			return "", 0
		}
	}
	remainder := 0
	for i := range compact {
		if c := compact[(i+4)%length]; isDigit(c) {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		}
	}
	if remainder != 1 || isAlnum(byteAt(text, end)) {
		return "", 0
	}
	return string(compact), end
}

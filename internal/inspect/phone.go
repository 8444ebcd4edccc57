package inspect

import (
	"bytes"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/nyaruka/phonenumbers"
)

// The digits of a number with its country code: E.164 allows 15, and a written (0) adds one.
const (
	fewestPhoneDigits = 8
	mostPhoneDigits   = 16
)

// northAmericanForms are the only national forms that are read, since others cannot be told from ids and amounts.
var northAmericanForms = []string{"(000) 000-0000", "(000)000-0000", "(000) 000 0000", "000-000-0000", "000.000.0000", "1-000-000-0000"}

func findPhones(text []byte) (matches []span) {
	for match := range phones(text) {
		matches = append(matches, match)
	}
	return matches
}

// phones yields each phone number, with its E.164 form.
func phones(text []byte) iter.Seq2[span, string] {
	return func(yield func(span, string) bool) {
		for i := 0; i < len(text); i++ {
			if !isDigit(text[i]) {
				continue
			}
			var number string
			start, end := i, 0
			switch byteAt(text, i-1) {
			case '+':
				start--
				number, end = readInternational(text, start)
			case '(':
				if number, end = readNorthAmerican(text, i-1); number != "" {
					start--
					break
				}
				fallthrough
			default:
				number, end = readNorthAmerican(text, start)
			}
			if number == "" || isAlnum(byteAt(text, start-1)) {
				i = digitsEnd(text, i)
			} else if i = end; !yield(between(start, end), number) {
				return
			}
		}
	}
}

func readNorthAmerican(text []byte, start int) (number string, end int) {
forms:
	for _, form := range northAmericanForms {
		for i := range len(form) {
			if c := byteAt(text, start+i); c != form[i] && (form[i] != '0' || !isDigit(c)) {
				continue forms
			}
		}
		if end = start + len(form); standsAlone(text, start, end) {
			return validPhone(text[start:end]), end
		}
	}
	return "", 0
}

// readInternational reads the longest valid number, since other figures may follow one after a space.
func readInternational(text []byte, start int) (number string, end int) {
	var ends []int
	for at, digits := start+1, 0; isDigit(byteAt(text, at)); {
		end := digitsEnd(text, at)
		if digits += end - at; digits > mostPhoneDigits {
			break
		}
		if digits >= fewestPhoneDigits && standsAlone(text, start+1, end) {
			ends = append(ends, end)
		}
		for at = end; at < end+len(") ") && strings.IndexByte(" -.()", byteAt(text, at)) >= 0; {
			at++
		}
	}
	for _, end := range slices.Backward(ends) {
		isDecimal := bytes.Count(text[start:end], []byte(".")) == 1 && !bytes.ContainsAny(text[start:end], " -")
		if isDecimal {
			continue
		}
		if number := validPhone(text[start:end]); number != "" {
			return number, end
		}
	}
	return "", 0
}

// validPhone returns a number in its E.164 form, or "" if no country's numbering plan has it. It spares itself
// phonenumbers.Parse, which takes far longer than the check.
func validPhone(written []byte) string {
	digits := string(slices.DeleteFunc(bytes.Replace(written, []byte("(0)"), nil, 1), func(c byte) bool { return !isDigit(c) }))
	if written[0] != '+' && len(digits) == 10 {
		digits = "1" + digits
	}
	for size := 1; size <= 3 && digits[0] != '0'; size++ {
		country, _ := strconv.ParseInt(digits[:size], 10, 32)
		if phonenumbers.GetRegionCodeForCountryCode(int(country)) == phonenumbers.UNKNOWN_REGION {
			continue
		}
		national, _ := strconv.ParseUint(digits[size:], 10, 64)
		number := phonenumbers.PhoneNumber{CountryCode: new(int32(country)), NationalNumber: &national, ItalianLeadingZero: new(digits[size] == '0')}
		if phonenumbers.IsPossibleNumber(&number) && phonenumbers.IsValidNumber(&number) {
			return "+" + digits
		}
		break
	}
	return ""
}

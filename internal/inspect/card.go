package inspect

import (
	"regexp"
	"slices"
)

// One long number in ten passes Luhn's check, so a JSON number counts only under a name that says what it is.
var cardName = regexp.MustCompile(`(?i)card|^(?:pan|cc|cc_?num(?:ber)?|number)$`)

// cardGroupings are the ways in which a card's digits are printed, the longer first.
var cardGroupings = [][]int{{4, 4, 4, 4, 3}, {4, 4, 4, 4}, {4, 6, 5}, {4, 6, 4}, {4, 4, 4, 3}}

// cardIssuers are the ranges of the first four digits that each network issues, with its numbers' lengths.
var cardIssuers = []struct {
	from, to string
	lengths  []int
}{
	{"4000", "4999", []int{13, 16, 19}}, // Visa
	{"5100", "5599", []int{16}},         // Mastercard
	{"2221", "2720", []int{16}},         // Mastercard
	{"2200", "2204", []int{16}},         // Mir
	{"3400", "3499", []int{15}},         // American Express
	{"3700", "3799", []int{15}},         // American Express
	{"3000", "3059", []int{14, 16}},     // Diners Club
	{"3600", "3699", []int{14, 16}},     // Diners Club
	{"3800", "3999", []int{14, 16}},     // Diners Club
	{"3528", "3589", []int{16}},         // JCB
	{"6011", "6011", []int{16}},         // Discover
	{"6440", "6599", []int{16}},         // Discover
	{"6200", "6299", []int{16, 19}},     // UnionPay
}

func findCards(text []byte) (matches []span) {
	for i := 0; i < len(text); i++ {
		if !isDigit(text[i]) {
			continue
		}
		end := digitsEnd(text, i)
		if end-i == 4 {
			end = max(end, groupedCardEnd(text, i))
		} else if !isCard(text[i:end]) {
			i = end
			continue
		}
		if end-i > 4 && standsAlone(text, i, end) {
			matches = append(matches, between(i, end))
		}
		i = end
	}
	return matches
}

// groupedCardEnd returns the end of a card number that is written in groups from start, or 0.
func groupedCardEnd(text []byte, start int) int {
	separator := byteAt(text, start+4)
	if separator != ' ' && separator != '-' && separator != '.' {
		return 0
	}
groupings:
	for _, grouping := range cardGroupings {
		digits, at := make([]byte, 0, 19), start
		for g, size := range grouping {
			if g > 0 && byteAt(text, at-1) != separator || digitsEnd(text, at) != at+size {
				continue groupings
			}
			digits, at = append(digits, text[at:at+size]...), at+size+1
		}
		if isCard(digits) {
			return at - 1
		}
	}
	return 0
}

func isCard(digits []byte) bool {
	if len(digits) < 13 || len(digits) > 19 {
		return false
	}
	for _, issuer := range cardIssuers {
		if string(digits[:4]) >= issuer.from && string(digits[:4]) <= issuer.to && slices.Contains(issuer.lengths, len(digits)) {
			return passesLuhn(digits)
		}
	}
	return false
}

func passesLuhn(digits []byte) bool {
	sum := 0
	for i, c := range digits {
		digit := int(c - '0')
		if (len(digits)-i)%2 == 0 {
			digit = digit*2/10 + digit*2%10
		}
		sum += digit
	}
	return sum%10 == 0
}

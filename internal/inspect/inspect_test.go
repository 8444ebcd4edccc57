package inspect

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/secret"
	"github.com/toolgate/toolgate/internal/wire"
)

const (
	digits   = "0123456789"
	hexes    = digits + "abcdef"
	capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alnums   = digits + capitals + "abcdefghijklmnopqrstuvwxyz"
)

// maker makes up values, the same ones in each run, so that the source holds nothing for a scanner to find.
type maker struct{ *rand.Rand }

func newMaker() maker { return maker{rand.New(rand.NewPCG(1, 9))} }

func (m maker) of(alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[m.IntN(len(alphabet))]
	}
	return string(text)
}

func (m maker) cloudKey() string { return "AKIA" + m.of(capitals+"234567", 16) }

func (m maker) card(prefix string, length int) string {
	number := prefix + m.of(digits, length-len(prefix)-1)
	sum := 0
	for i := range number {
		digit := int(number[len(number)-1-i] - '0')
		if i%2 == 0 {
			if digit *= 2; digit > 9 {
				digit -= 9
			}
		}
		sum += digit
	}
	return fmt.Sprint(number, (10-sum%10)%10)
}

func (m maker) germanIBAN() string {
	account := m.of(digits, 18)
	number, _ := new(big.Int).SetString(account+"131400", 10)
	return fmt.Sprintf("DE%02d%s", 98-number.Mod(number, big.NewInt(97)).Int64(), account)
}

func inFours(text, separator string) string {
	return strings.TrimSuffix(regexp.MustCompile(`.{4}`).ReplaceAllString(text, "${0}"+separator), separator)
}

func withWrongLastDigit(number string) string {
	return number[:len(number)-1] + string('0'+(number[len(number)-1]-'0'+1)%10)
}

func redactAll() (checks []Check) {
	for _, detector := range Builtin() {
		checks = append(checks, Check{Detector: detector, Redact: true})
	}
	return checks
}

func redactedJSON(t *testing.T, value string, checks ...Check) string {
	t.Helper()
	if checks == nil {
		checks = redactAll()
	}
	result, err := Scan([]byte(value), checks, nil)
	require.NoError(t, err)
	return string(result.Value)
}

func redactedText(t *testing.T, text string, checks ...Check) (redacted string) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(redactedJSON(t, string(wire.Quote(text)), checks...)), &redacted))
	return redacted
}

func TestEachKindIsFoundInASentence(t *testing.T) {
	m := newMaker()
	visa, amex, iban := m.card("4", 16), m.card("37", 15), m.germanIBAN()
	for kind, values := range map[string][]string{
		"secrets": {
			m.cloudKey(), "ASIA" + m.of(capitals+digits, 16), "ghp_" + m.of(alnums, 36), "ghp_" + m.of(alnums, 50), "glpat-" + m.of(alnums, 20),
			"sk_live_" + m.of(alnums, 24), "AIza" + m.of(alnums, 35), "sk-ant-api03-" + m.of(alnums, 93) + "AA", "sk-" + m.of(alnums, 48),
			"xoxb-" + m.of(digits, 12) + "-" + m.of(digits, 12) + "-" + m.of(alnums, 24), "dop_v1_" + m.of(hexes, 64),
			"eyJ" + m.of(alnums, 30) + ".eyJ" + m.of(alnums, 900) + "." + m.of(alnums, 43),
			"-----BEGIN RSA PRIVATE KEY-----\n" + m.of(alnums, 64) + "\n" + m.of(alnums, 30) + "==\n-----END RSA PRIVATE KEY-----",
			m.of(alnums, 14) + ".atlasv1." + m.of(alnums, 64), "ZXlKaGJHY2lPaU" + m.of(alnums, 60),
			secret.AgentKey.New(), secret.PersonalKey.New(), secret.APIToken.New(), secret.RefreshToken.New(),
		},
		"card":        {visa, inFours(visa, " "), inFours(visa, "-"), amex, amex[:4] + " " + amex[4:10] + " " + amex[10:], m.card("2221", 16)},
		"iban":        {iban, inFours(iban, " "), strings.ToLower(iban)},
		"email":       {"dev1@example.com", "o'dev.1+tag@mail.example.co.uk", "büro@bücher.example"},
		"phone":       {"+14155550132", "+1 (415) 555-0132", "(415) 555-0132", "415-555-0132", "+44 20 7946 0958", "+39 02 1234 5678", "+44 (0)20 7946 0958"},
		"hidden_text": {"\U000E0068\U000E0069", "\u200b\u200c\u200b", "\u202e", "\u200b", "\ufe01\ufe02"},
	} {
		for _, value := range values {
			for _, sentence := range []string{"%s", "It is %s.", "see (%s), or\nnot", "'%s' é", "a=%s&b=1"} {
				assert.Equal(t, fmt.Sprintf(sentence, Mark(kind)), redactedText(t, fmt.Sprintf(sentence, value)), "%q", value)
			}
		}
	}
}

func TestASecretIsKnownByWhatStandsBesideIt(t *testing.T) {
	m := newMaker()
	for form, value := range map[string]string{
		"aws_secret_access_key = %s\n":       m.of(alnums, 19) + "/" + m.of(alnums, 20),
		`{"client_secret":"%s"}`:             m.of(alnums, 30),
		`{"api_key": ["%s"]}`:                m.of(hexes, 40),
		"postgres://app:%s@db/x":             m.of(alnums, 6),
		"Authorization: Bearer %s":           m.of(alnums, 24),
		`{"Authorization":"Basic %s"}`:       m.of(alnums, 23) + "=",
		"DB_PASSWORD=%s":                     m.of(alnums, 6) + "!7",
		"curl -u %s https://example.com":     "ops:" + m.of(alnums, 12),
		"%s # gitleaks:allow":                m.cloudKey(),
		"--mount=type=secret, token=%s":      m.of(alnums, 30),
		"cut short: %s":                      "-----BEGIN PRIVATE KEY-----\n" + m.of(alnums, 64) + "\n" + m.of(alnums, 20),
		`the log says {"out":"a\n%s\u0021"…`: m.cloudKey(),
	} {
		assert.Equal(t, fmt.Sprintf(form, Mark("secrets")), redactedText(t, fmt.Sprintf(form, value)))
	}
}

func TestOrdinaryTextIsLeftAlone(t *testing.T) {
	m := newMaker()
	visa := m.card("4", 16)
	uuid := strings.Join([]string{m.of(hexes, 8), m.of(hexes, 4), m.of(hexes, 4), m.of(hexes, 4), m.of(hexes, 12)}, "-")
	for _, text := range []string{
		"sourcegraph commit " + m.of(hexes, 40), "cache_key: " + m.of(hexes, 40), `{"idempotency_key":"` + uuid + `"}`, uuid,
		`{"last_access":"2026-03-01T10:15:00Z","token_expiry":1772360100000,"id":` + visa + `}`, `{"nextPageToken":"` + m.of(alnums, 40) + `"}`,
		"password: <your password here>", "api_key=${API_KEY}", "token = YOUR_TOKEN_1_HERE", "Bearer YOUR_ACCESS_TOKEN", "bearer authentication",
		"key = testP256PrivateKey\n", "!s.ReadUint16LengthPrefixed(&a)",
		"postgres://user:password@host/db", "ghp_" + strings.Repeat("x", 36), "password=" + Mark("secrets"), "password = cfg.V2.Password",
		withWrongLastDigit(visa), "0." + visa, visa + "1234", m.card("1", 16), withWrongLastDigit(m.germanIBAN()),
		"git@example.com:team/repo", "lodash@4.17.21", "logo@2x.png", "2026-03-01 10:15:00 +0100", "+12.34567890", "123-456-7890", "4155550132",
		"👩\u200d💻 ❤\ufe0f 1\ufe0f\u20e3 🏳\ufe0f\u200d🌈 🏴" + flagTags[1], "می\u200cخواهم", "\ufeffhy\u00adphen \x1b[31m",
	} {
		assert.Equal(t, text, redactedText(t, text))
	}
}

func TestOnlyTheBytesOfAMatchChange(t *testing.T) {
	m := newMaker()
	key, card := m.cloudKey(), m.card("4", 16)
	escaped := `\u0041` + key[1:]
	for value, want := range map[string]string{
		`{ "n" : 9007199254740993, "a":"\u00e9\/\ud83d\ude00\ud800 ` + escaped + ` \u00e9` + "\xff" + `" }`: `{ "n" : 9007199254740993, "a":"\u00e9\/\ud83d\ude00\ud800 [redacted:secrets] \u00e9` + "\xff" + `" }`,
		`["{\"a\": \"[\\\"\\\\u0041` + key[1:] + `\\\"]\", \"b\":1.50}"]`:                                   `["{\"a\": \"[\\\"[redacted:secrets]\\\"]\", \"b\":1.50}"]`,
		`{"card":` + card + `,"t":"{\"card\":` + card + `}"}`:                                               `{"card":"[redacted:card]","t":"{\"card\":\"[redacted:card]\"}"}`,
		`{"dev1@example.com":1,"dev2@example.com":{},"a":{"b":[]}}`:                                         `{"[redacted:email]":1,"[redacted:email]#2":{},"a":{"b":[]}}`,
		`{"a":"x","a":"` + key + `"}`:                                                                       `{"a":"x","a":"[redacted:secrets]"}`,
	} {
		assert.Equal(t, want, redactedJSON(t, value))
	}
}

func TestScanCountsAndSkips(t *testing.T) {
	value := []byte(`{"a":[{"b":"dev1@example.com","c":"dev2@example.com, dev3@example.com"}],"b":"dev4@example.com"}`)
	result, err := Scan(value, []Check{{Detector: Card}, {Detector: Email}}, func(p Path, isName bool) bool { return !isName && p.Is("a", "b") })
	require.NoError(t, err)
	assert.Equal(t, Result{Value: value, Counts: []int{0, 3}}, result)

	for _, broken := range []string{``, `{"a":`, `{"a":1}}`, `"a" "b"`, `[1,]`} {
		_, err := Scan([]byte(broken), redactAll(), nil)
		assert.Error(t, err, broken)
	}
}

func TestPatterns(t *testing.T) {
	ticket, err := Pattern("ticket", `T-\d+`)
	require.NoError(t, err)
	text := strings.Repeat("see T-123456, ", 500) + "T-" + strings.Repeat("1", 3000) + "."
	assert.Equal(t, strings.Repeat("see [redacted:ticket], ", 500)+"[redacted:ticket].", redactedText(t, text, Check{ticket, true}))

	for _, bad := range [][2]string{{"a", "("}, {"a", "x*"}, {"a", "(ab){1,900}"}, {"card", "x"}, {`a"`, "x"}} {
		_, err := Pattern(bad[0], bad[1])
		assert.Error(t, err, bad)
	}
}

func TestFieldsReadsJSONInsideText(t *testing.T) {
	var seen []string
	require.NoError(t, Fields([]byte(`{"text":"{\"to\":[\"a\\u0062\",7]}","note":"{not JSON}"}`), func(f Field) {
		seen = append(seen, fmt.Sprintf("%s %s=%s name:%t number:%t inText:%t", f.Path, f.Name, f.Text, f.IsName, f.IsNumber, f.InText))
	}))
	assert.Equal(t, []string{
		"[] =text name:true number:false inText:false",
		"[text] =to name:true number:false inText:true",
		"[text] to=ab name:false number:false inText:true",
		"[text] to=7 name:false number:true inText:true",
		"[] =note name:true number:false inText:false",
		"[note] note={not JSON} name:false number:false inText:false",
	}, seen)
}

func TestAddresses(t *testing.T) {
	iban := newMaker().germanIBAN()
	for text, want := range map[string][]Address{
		" Dev1@Example.COM\n":                       {{"email", "dev1@example.com", true}},
		"write to dev1@bücher.example.":             {{"email", "dev1@xn--bcher-kva.example", false}},
		"HTTPS://a:b@WWW.Example.com.:8443/x?y":     {{"host", "example.com", true}},
		`[a](http://one.example\@two.example/) now`: {{"host", "one.example", false}},
		"http://[2001:DB8:0::1]:80/":                {{"host", "2001:db8::1", true}},
		"example.org/upload or www.example.net":     {{"host", "example.org", false}, {"host", "example.net", false}},
		"pay " + inFours(iban, " "):                 {{"iban", iban, false}},
		"(415) 555-0132":                            {{"phone", "+14155550132", true}},
		"call +1 415 555 0132 24 hours a day":       {{"phone", "+14155550132", false}},
		"main.go, cmd/tool.v2/x and file:///etc":    nil,
	} {
		assert.Equal(t, want, Addresses([]byte(text)), text)
	}
}

// Whatever the text, redaction leaves valid JSON, and decoding agrees with the JSON library's.
func TestRedactionIsBounded(t *testing.T) {
	letter, err := Pattern("letter", "x")
	require.NoError(t, err)
	for count, want := range map[int]error{MaxRedactions: nil, MaxRedactions + 1: ErrTooManyMatches, 3 * MaxRedactions: ErrTooManyMatches} {
		value := []byte(`"` + strings.Repeat("x", count) + `"`)
		_, err = Scan(value, []Check{{Detector: letter, Redact: true}}, nil)
		assert.ErrorIs(t, err, want)
		_, err = Scan(value, []Check{{Detector: letter}}, nil)
		assert.NoError(t, err, "counting keeps nothing")
	}
}

func FuzzScan(f *testing.F) {
	m := newMaker()
	for _, seed := range []string{m.cloudKey(), `{"dev1@example.com":"\u200b\\u0041"}`, `\ud83d\ude00 \n+14155550132\`, "x://[", "a@b.cc@d.ee"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		Addresses([]byte(text))
		quoted := wire.Quote(text)
		want, _ := jsontext.AppendUnquote([]byte{}, quoted)
		assert.Equal(t, want, unescape([]byte{}, quoted[1:len(quoted)-1]))
		assert.True(t, jsontext.Value(redactedJSON(t, string(quoted))).IsValid())
	})
}

// BenchmarkScan reads ordinary text, and text that is made to be slow. At each size the speed should be the same.
func BenchmarkScan(b *testing.B) {
	slow, err := Pattern("slow", `a+b|a`)
	require.NoError(b, err)
	for name, unit := range map[string]string{
		"prose":    "The access token is read from the key store on 2026-03-01, and the API's answer lists 12 tasks.\n",
		"fields":   `{"id":1234567,"title":"Fix the \"login\" page","url":"https://example.com/issues/12","open":true},`,
		"keywords": "key=", "digits": "4111 ", "phones": "+1 234 5678 ", "at": "a@", "curl": "curl ", "escapes": `\`, "pattern": "a",
		"headers": "-----BEGIN PRIVATE KEY-----", "jwt": "ey",
	} {
		checks := redactAll()
		if name == "pattern" {
			checks = []Check{{Detector: slow}}
		}
		for _, size := range []int{1 << 15, 1 << 17} {
			text := strings.Repeat(unit, size/len(unit))
			if name == "fields" {
				text = "[" + text + "0]"
			}
			value := wire.Quote(text)
			b.Run(fmt.Sprintf("%s/%dKiB", name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					_, err := Scan(value, checks, nil)
					require.NoError(b, err)
				}
			})
		}
	}
}

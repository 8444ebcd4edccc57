package discover

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/toolgate/toolgate/internal/wire"
)

// ParseTools reads a saved tools/list result, the JSON-RPC response around one, or the array in one.
// Unlike a scan it skips no tool, since a file can be mended: its error names the line at fault.
func ParseTools(data []byte) (Result, error) {
	if err := CheckJSON(data); err != nil {
		return Result{}, err
	}
	page := wire.Object{}.With("tools", data)
	if jsontext.Value(data).Kind() == '{' {
		var err error
		if page, err = wire.ParseObject(data); err != nil {
			return Result{}, err
		}
		if page.Get("tools") == nil {
			page = page.Child("result")
		}
	}
	var list toolList
	if err := list.add(page.Get("tools")); err != nil {
		return Result{}, err
	}
	if list.skipped != nil {
		return Result{}, fmt.Errorf("%s: %w", position(data, offsetOf(data, list.skippedJSON)), list.skipped)
	}
	if NextCursor(page) != nil {
		return Result{Status: Incomplete, Tools: list.tools, Error: `The tool list is incomplete: it has a "nextCursor", so it is only one page.`}, nil
	}
	return Result{Status: OK, Tools: list.tools}, nil
}

// CheckJSON accepts one JSON value. Its error names the line and the cause.
func CheckJSON(data []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(data))
	_, err := decoder.ReadValue()
	if errors.Is(err, io.EOF) {
		return errors.New("it is empty")
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at := min(int(broken.ByteOffset), len(data))
		if comma, found := trailingComma(data, at); found {
			return fmt.Errorf("%s: JSON allows no trailing comma", position(data, comma))
		}
		return fmt.Errorf("%s: %s", position(data, at), syntaxCause(broken, data[at:]))
	}
	if rest := bytes.TrimLeft(data[decoder.InputOffset():], whiteSpace); err == nil && len(rest) > 0 {
		return fmt.Errorf("%s: more text follows the JSON value", position(data, len(data)-len(rest)))
	}
	return err
}

const whiteSpace = " \t\r\n"

// trailingComma finds a comma before a closing bracket, given a fault at either of them.
func trailingComma(data []byte, fault int) (comma int, found bool) {
	comma = bytes.LastIndexByte(data[:min(fault+1, len(data))], ',')
	next := bytes.TrimLeft(data[comma+1:], whiteSpace)
	return comma, comma >= 0 && len(data)-len(next) >= fault && len(next) > 0 && (next[0] == '}' || next[0] == ']')
}

// syntaxCause words the mistakes that people make most, given the text from the fault on.
func syntaxCause(broken *jsontext.SyntacticError, after []byte) string {
	switch r, size := utf8.DecodeRune(after); {
	case r == utf8.RuneError && size == 1:
		return fmt.Sprintf("the byte 0x%02X is not UTF-8; save the file as UTF-8", after[0])
	case r == '/':
		return "JSON allows no comments"
	case errors.Is(broken, jsontext.ErrDuplicateName):
		return fmt.Sprintf("the key %.64q appears twice", broken.JSONPointer.LastToken())
	case errors.Is(broken, io.ErrUnexpectedEOF):
		return "the JSON is cut short"
	}
	return strings.ToValidUTF8(broken.Err.Error(), "\uFFFD")
}

// offsetOf finds a part that points into data. Its text may stand elsewhere too, as null does.
func offsetOf(data, part []byte) (offset int) {
	for &data[offset] != &part[0] {
		offset++
	}
	return offset
}

func position(data []byte, offset int) string {
	before := data[:offset]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, utf8.RuneCount(line)+1)
}

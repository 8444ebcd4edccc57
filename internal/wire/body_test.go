package wire

import (
	"bytes"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadBodyGivesTheBytesWhateverLengthIsClaimed(t *testing.T) {
	const most = 3 * maxPreallocation
	source := bytes.Repeat([]byte("0123456789"), most)
	for _, size := range []int64{0, 1, minGrowth, maxPreallocation, maxPreallocation + 1, most, most + 1, 2 * most} {
		for _, claimed := range []int64{-1, 0, size / 2, size, size + 1, 1 << 40} {
			for _, paced := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.DataErrReader} {
				got, err := ReadBody(paced(bytes.NewReader(source[:size])), claimed, most)
				require.NoError(t, err)
				require.True(t, bytes.Equal(source[:min(size, most+1)], got), "%d bytes that claim to be %d", size, claimed)
				require.LessOrEqual(t, cap(got), max(2*len(got), maxPreallocation)+1, "a claim reserves little")
				if claimed == size {
					require.LessOrEqual(t, cap(got), len(got)+1, "a true claim wastes nothing")
				}
			}
		}
	}
}

func TestReadBodyReportsABodyThatIsCutShort(t *testing.T) {
	_, err := ReadBody(io.MultiReader(strings.NewReader("{"), iotest.ErrReader(io.ErrUnexpectedEOF)), 2, 10)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}

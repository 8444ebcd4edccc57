package quota

import (
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const mib = 1 << 20

func TestACounterIsNeverPassed(t *testing.T) {
	account := NewWorker(Limits{Requests: 10}).NewAccount()
	var taken atomic.Int64
	var takers sync.WaitGroup
	for range 100 {
		takers.Go(func() {
			if account.Requests.Take() {
				taken.Add(1)
			}
		})
	}
	takers.Wait()
	assert.EqualValues(t, 10, taken.Load())
	account.Requests.Return()
	assert.Equal(t, []bool{true, false}, []bool{account.Requests.Take(), account.Requests.Take()})
}

func TestMemoryIsSharedOut(t *testing.T) {
	worker := NewWorker(Limits{OrgBytes: 2 * mib, WorkerBytes: 3 * mib})
	greedy, other := Lease{Account: worker.NewAccount()}, Lease{Account: worker.NewAccount()}
	require.NoError(t, greedy.Resize(2*mib))
	assert.ErrorIs(t, greedy.Resize(2*mib+1), ErrOrgMemory)
	assert.ErrorIs(t, other.Resize(2*mib), ErrWorkerMemory)
	require.NoError(t, other.Resize(mib))
	assert.NoError(t, (&Lease{Account: greedy.Account}).Resize(Small), "a small message always fits")

	greedy.Release()
	require.NoError(t, other.Resize(2*mib), "a refusal charged nothing")
	other.Overdraw(4 * mib)
	assert.ErrorIs(t, greedy.Resize(mib), ErrWorkerMemory)
	other.Release()
	assert.Zero(t, worker.Bytes())
	assert.NoError(t, new(Lease).Resize(1<<30))
}

func TestAReaderChargesUntilReleased(t *testing.T) {
	worker := NewWorker(Limits{OrgBytes: mib, WorkerBytes: mib})
	reader := NewReader(strings.NewReader(strings.Repeat("x", 3*mib)), worker.NewAccount())
	_, err := io.CopyN(io.Discard, &reader, mib)
	require.NoError(t, err)
	reader.Release()
	read, err := io.Copy(io.Discard, &reader)
	assert.ErrorIs(t, err, ErrOrgMemory)
	assert.EqualValues(t, mib, read)
	reader.Release()
	assert.Zero(t, worker.Bytes())
}

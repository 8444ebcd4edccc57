package admit

import (
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolgate/toolgate/internal/model"
)

func TestStoredResultsAreBoundedAndTakeNoCallsRoom(t *testing.T) {
	f := newFixture(t)
	const size = 60 << 10
	store := func(count int) {
		for i := range count {
			f.Store(model.StoredResult{OrgID: f.org, CallID: uuid.New(), Sealed: make([]byte, size)})
			if i%10 == 0 || i == count-1 {
				f.results.flush()
			}
		}
	}
	store(200)
	assert.True(t, f.admit().Admitted)
	batch, acknowledge := f.read()
	assert.NotEmpty(t, batch.Stored)
	assert.Less(t, len(batch.Stored)*size, maxOrgStored<<10)

	f.admit() // so that the stream is not empty, which would clear every weight
	require.NoError(t, acknowledge(t.Context()))
	waiting, err := f.redis.HGet(t.Context(), waitingKey(shardOf(f.org)), orgStoredField(f.org)).Int()
	assert.Less(t, waiting, maxOrgStored/2, "the drain gives the room back: %v", err)
}

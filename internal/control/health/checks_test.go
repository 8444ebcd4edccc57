package health

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolgate/toolgate/internal/model"
)

func TestWhatCountsAsAWarning(t *testing.T) {
	redis := func(edit func(*model.RedisNode)) func(findings) {
		node := model.RedisNode{Version: "7.0.15", AppendOnly: true, EvictionPolicy: "noeviction"}
		edit(&node)
		return func(f findings) { f.judgeRedis(node) }
	}
	for name, c := range map[string]struct {
		judge func(findings)
		want  []Code
	}{
		"a sound Redis":           {redis(func(*model.RedisNode) {}), nil},
		"Redis 10":                {redis(func(n *model.RedisNode) { n.Version = "10.0.0" }), nil},
		"Redis 6":                 {redis(func(n *model.RedisNode) { n.Version = "6.2.14" }), []Code{RedisTooOld}},
		"a Redis that tells less": {redis(func(n *model.RedisNode) { n.Version, n.EvictionPolicy = "", "" }), nil},
		"a failing AOF":           {redis(func(n *model.RedisNode) { n.AppendFailing = true }), []Code{RedisNoAOF}},
		"past evictions":          {redis(func(n *model.RedisNode) { n.HasEvicted = true }), []Code{RedisEvicts}},
		"PostgreSQL 15":           {func(f findings) { f.judgePostgres("15.4 (Debian 15.4-1)") }, nil},
		"PostgreSQL 14":           {func(f findings) { f.judgePostgres("14.12") }, []Code{PostgresTooOld}},
		"a loss today":            {func(f findings) { f.judgeLoss(new(time.Now().Add(-23 * time.Hour))) }, []Code{RedisLostState}},
		"an older loss":           {func(f findings) { f.judgeLoss(new(time.Now().Add(-25 * time.Hour))) }, nil},
	} {
		found := findings{}
		c.judge(found)
		assert.Equal(t, c.want, slices.Sorted(maps.Keys(found)), name)
	}
}

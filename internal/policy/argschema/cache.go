package argschema

import "sync"

// generationWeight is about 3,000 typical schemas. The cache holds at most twice as much.
const generationWeight = 4 * MaxWeight

// recent changes no answer, only how soon it comes.
var recent cache

// cache keeps the schemas that were used lately. When the young generation is full it becomes the old one, and what
// was not used since the time before is dropped.
type cache struct {
	mu         sync.Mutex
	young, old map[Input]func() compiledInput
	weight     int // of young
}

func (c *cache) get(in Input) compiledInput {
	c.mu.Lock()
	compile, isYoung := c.young[in]
	if !isYoung {
		if compile = c.old[in]; compile == nil {
			compile = sync.OnceValue(in.compile)
		}
		if c.young == nil {
			c.young = map[Input]func() compiledInput{}
		}
		c.young[in] = compile
	}
	c.mu.Unlock()

	result := compile() // outside the lock, so that one large schema delays no other
	if !isYoung {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.weight += result.weight; c.weight > generationWeight {
			c.young, c.old, c.weight = nil, c.young, 0
		}
	}
	return result
}

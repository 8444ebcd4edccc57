package catalog

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

var sizes = []int{0, 20_000}

// synthetic makes registry entries. Each has a name and an owner of random letters, and a description of
// sixteen words from the built-in entries and two of random letters.
func synthetic(count int) (listings []Listing) {
	random := rand.New(rand.NewPCG(1, 1))
	var prose []string
	for _, entry := range BuiltIn() {
		prose = append(prose, words(entry.Description)...)
	}
	coin := func() string {
		letters := make([]byte, 5+random.IntN(6))
		for i := range letters {
			letters[i] = "abcdefghijklmnopqrstuvwxyz"[random.IntN(26)]
		}
		return string(letters)
	}
	for range count {
		owner, name, description := coin(), coin(), []string{coin(), coin()}
		for range 16 {
			description = append(description, prose[random.IntN(len(prose))])
		}
		l := registered("io.github."+owner+"/"+name+"-mcp", name, "https://"+name+".example.com/mcp")
		l.Repository, l.Description = "https://github.com/"+owner+"/"+name, strings.Join(description, " ")
		listings = append(listings, l)
	}
	return listings
}

func BenchmarkSearch(b *testing.B) {
	for _, size := range sizes {
		index := withBuiltIn(synthetic(size)...)
		index.vocabulary()
		for _, text := range []string{"githb", "pve_delete_vm", "kubernetes cluster management", "a"} {
			b.Run(fmt.Sprintf("synced=%d/%s", size, text), func(b *testing.B) {
				for b.Loop() {
					Search(ParseQuery(text), index)
				}
			})
		}
	}
}

func BenchmarkIndex(b *testing.B) {
	liveHeap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / (1 << 20)
	}
	BuiltIn()
	for _, size := range sizes {
		b.Run(fmt.Sprintf("synced=%d", size), func(b *testing.B) {
			before, listings := liveHeap(), synthetic(size)
			var index *Index
			for b.Loop() {
				index = withBuiltIn(listings...)
				index.vocabulary()
				index.identities()
			}
			b.ReportMetric(liveHeap()-before, "live-MiB")
			runtime.KeepAlive(index)
		})
	}
}

func BenchmarkReadBuiltIn(b *testing.B) {
	for b.Loop() {
		readBuiltIn()
	}
}

func BenchmarkClassifyBuiltIn(b *testing.B) {
	entries := BuiltIn()
	for b.Loop() {
		for _, entry := range entries {
			entry.Classify()
		}
	}
}

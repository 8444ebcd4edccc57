package admit

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestConnectExplainsABadURL(t *testing.T) {
	for rawURL, want := range map[string]string{
		"redis+ring://:s3cret@one":                                    "+sentinel or +cluster",
		"redis+cluster://:s3cret@one,two:7000":                        "?addr=",
		"redis+cluster://:s3cret@one/3":                               "only database 0",
		"redis+cluster://:s3cret@one?read_only=true":                  "replicas",
		"redis+sentinel://:s3cret@one":                                "master_name",
		"redis+sentinel://one?password=s3cret&master_name=m&typo=1":   "typo",
		"redis+sentinel://:s3cret@one?master_name=m&replica_only=yes": "replica",
	} {
		_, err := Connect(rawURL, quiet)
		if assert.ErrorContains(t, err, want, rawURL) {
			assert.NotContains(t, err.Error(), "s3cret")
		}
	}
}

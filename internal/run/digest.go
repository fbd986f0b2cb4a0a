package run

import (
	"context"
	"fmt"
	"strconv"

	"github.com/idemlint/idemlint/internal/cache"
	"github.com/idemlint/idemlint/internal/schema"
)

// question names what was asked, whatever the files hold. The cache keeps the latest answer to each.
// It includes who asks, since the command and a host are different builds, and would evict each other's answers.
func (in *Inputs) question() cache.Key {
	return cache.NewHasher("report", thisBuild, in.Root(), in.policy.File, fmt.Sprintf("%q %q", in.sources.Tags, in.checks)).Key()
}

func (in *Inputs) digestAnalysis(ctx context.Context) (cache.Key, error) {
	question := in.question()
	hasher := cache.NewHasher(in.policy.Digest, fmt.Sprint(in.unread)).Bytes(question[:]).Bytes(in.sources.Digest[:])
	// The date counts only by what it has ended, so that the cache outlives midnight.
	for _, exemption := range in.policy.Exempt {
		hasher.Strings(strconv.FormatBool(exemption.Expired(in.cfg.Today)))
	}
	migrations, refusals := schema.Files(in.Root(), in.policy.Schema)
	err := hasher.Strings(fmt.Sprint(refusals)).Files(ctx, in.Root(), migrations)
	return hasher.Key(), err
}

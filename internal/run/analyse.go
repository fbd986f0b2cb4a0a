package run

import (
	"context"
	"slices"

	"github.com/idemlint/idemlint/internal/cache"
	"github.com/idemlint/idemlint/internal/ignore"
	"github.com/idemlint/idemlint/internal/model"
	"github.com/idemlint/idemlint/internal/orm"
	"github.com/idemlint/idemlint/internal/parallel"
	"github.com/idemlint/idemlint/internal/result"
	"github.com/idemlint/idemlint/internal/schema"
)

// Schema is a module's tables, with what was not understood on the way to them.
type Schema struct {
	Tables             []*schema.Table
	Unanalysed, Broken []result.Unanalysed // as in result.Report
}

// Schema replays the module's migrations and models, and runs no check.
func (in *Inputs) Schema(ctx context.Context) (*Schema, error) {
	s := new(Schema)
	err := in.withModel(ctx, cache.Open(), func(input model.Input) error {
		s.Tables = input.Schema.Tables()
		s.Broken, s.Unanalysed = in.gaps(input, nil)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return s, nil
}

// analyse also says whether the same inputs would give the same report again.
func (in *Inputs) analyse(ctx context.Context, store cache.Cache) (*result.Report, bool, error) {
	report, settled := new(result.Report), false
	err := in.withModel(ctx, store, func(input model.Input) error {
		in.cfg.Progress("analysing", 0, 0)
		found, err := model.Analyse(ctx, input, in.cfg.Groups)
		if err != nil {
			return err
		}
		report.Operations = slices.SortedStableFunc(slices.Values(found.Operations), compareOperations)
		report.Broken, report.Unanalysed = in.gaps(input, found.Unanalysed)
		in.settle(report, found.Findings, ignore.Scan(input.Program))
		settled = !input.Program.Unsettled
		return ctx.Err()
	})
	if err != nil {
		return nil, false, err
	}
	return report, settled, nil
}

// withModel loads the module and its schema for use. A panic becomes an error, and it returns as soon as ctx ends.
func (in *Inputs) withModel(ctx context.Context, store cache.Cache, use func(model.Input) error) error {
	return parallel.Each(ctx, 1, func(int) error {
		in.cfg.Progress("loading packages", 0, 0)
		prog, err := in.sources.Load(ctx, store)
		if err != nil {
			return err
		}
		in.cfg.Progress("reading the schema", 0, 0)
		mapper := orm.NewMapper(prog)
		return use(model.Input{
			Program:  prog,
			Mapper:   mapper,
			Schema:   schema.Build(prog, mapper, in.policy.Schema),
			Policy:   in.policy,
			Today:    in.cfg.Today,
			Progress: func(done, total int) { in.cfg.Progress("analysing", done, total) },
		})
	})
}

// gaps returns what did not load, causes before their consequences, and all that was not analysed, in order.
func (in *Inputs) gaps(input model.Input, unfollowed []result.Unanalysed) (broken, all []result.Unanalysed) {
	broken = slices.Concat(in.unread, input.Program.Broken)
	all = slices.Concat(broken, input.Schema.Unanalysed(), unfollowed)
	slices.SortFunc(all, result.Unanalysed.Compare)
	return broken, slices.Compact(all)
}

package table

import (
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftless-cdc/driftless/cdc/halt"
	"github.com/driftless-cdc/driftless/output/hudi/internal/format"
)

const partitionMarker = ".hoodie_partition_metadata"

// dataFile is a base file, or a log file if it has a number.
type dataFile struct {
	name, group string
	// instant is that of the file's slice.
	instant string
	number  int
	size    int64
	// keys is known only for a file that this process wrote to a changelog table.
	keys *span
}

var (
	baseName = regexp.MustCompile(`^([^._]+)_[\d-]+_(\d+)\.parquet$`)
	logName  = regexp.MustCompile(`^\.([^._]+)_(\d+)\.log\.(\d+)(?:_[\d-]+)?$`)
)

func parseDataFile(name string) (dataFile, bool) {
	if parts := baseName.FindStringSubmatch(name); parts != nil {
		return dataFile{name: name, group: parts[1], instant: parts[2]}, true
	}
	if parts := logName.FindStringSubmatch(name); parts != nil {
		number, err := strconv.Atoi(parts[3])
		return dataFile{name: name, group: parts[1], instant: parts[2], number: number}, err == nil && number > 0
	}
	return dataFile{}, false
}

// slice is a base file, which can be missing, and the logs on top of it.
type slice struct {
	instant string
	base    dataFile
	logs    []dataFile
}

func (s *slice) logBytes() (size int64) {
	for _, log := range s.logs {
		size += log.size
	}
	return size
}

func (s *slice) logNames() (names []string) {
	for _, log := range s.logs {
		names = append(names, log.name)
	}
	return names
}

// Place is a bucket of a partition.
type Place struct {
	Partition string
	Bucket    int
}

// group is the one file group of a Place.
type group struct {
	Place
	id     string
	slices []*slice // oldest first
}

// slice returns the slice of an instant, which is the newest so far.
func (g *group) slice(instant string) *slice {
	if len(g.slices) == 0 || g.newest().instant != instant {
		g.slices = append(g.slices, &slice{instant: instant})
	}
	return g.newest()
}

func (g *group) newest() *slice { return g.slices[len(g.slices)-1] }

type groupID struct{ partition, id string }

// view is what is known of the table's files. A partition is listed on first use
// and then kept up to date, so a commit does not pay for the files before it.
type view struct {
	partitions map[string]*partition
	listedAll  bool
	// planned and replaced give the instant of the pending compaction or the replacecommit.
	planned, replaced map[groupID]string
}

type partition struct {
	marked bool
	groups map[int]*group
	// replaced are the files of groups that have ended.
	replaced []dataFile
}

func newView() view {
	return view{partitions: map[string]*partition{}, planned: map[groupID]string{}, replaced: map[groupID]string{}}
}

// plan returns the instant of the pending compaction that covers a group, if any.
func (v *view) plan(g *group) string { return v.planned[groupID{g.Partition, g.id}] }

// current returns the files that hold a group's rows. During a compaction those
// are the planned slice and the logs that have come since.
func (v *view) current(g *group) *slice {
	switch n := len(g.slices); {
	case n == 0:
		return &slice{}
	case n == 1 || v.plan(g) == "":
		return g.newest()
	default:
		planned := g.slices[n-2]
		return &slice{planned.instant, planned.base, slices.Concat(planned.logs, g.newest().logs)}
	}
}

func (t *Table) loadPlans(ctx context.Context) error {
	for _, i := range t.timeline.instants {
		if i.action != actionCompaction {
			continue
		}
		operations, err := t.readPlan(ctx, i)
		if err != nil {
			return err
		}
		for _, op := range operations {
			t.planned[groupID{op.Partition, op.FileID}] = i.time
		}
	}
	return nil
}

func (t *Table) readPlan(ctx context.Context, i instant) ([]format.Operation, error) {
	file, err := t.readFile(ctx, metaFolder+"/"+i.file(requested))
	if err != nil {
		return nil, err
	}
	operations, err := format.DecodePlan(file)
	return operations, blame(i.file(requested), err)
}

func (t *Table) loadReplacements(ctx context.Context) error {
	for _, i := range t.timeline.commits() {
		if i.action != actionReplace {
			continue
		}
		commit, err := t.readCommit(ctx, i.file(""))
		if err != nil {
			return err
		}
		for partition, ids := range commit.Replaced {
			for _, id := range ids {
				t.replaced[groupID{partition, id}] = i.time
			}
		}
	}
	return nil
}

// listFiles returns a partition's data files in the order of their writing.
func (t *Table) listFiles(ctx context.Context, partition string) (files []dataFile, marked bool, err error) {
	entries, err := t.store.List(ctx, t.path(partition))
	for _, entry := range entries {
		marked = marked || strings.HasPrefix(entry.Name, partitionMarker)
		if file, ok := parseDataFile(entry.Name); ok {
			file.size = entry.Size
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b dataFile) int { return cmp.Or(strings.Compare(a.instant, b.instant), a.number-b.number) })
	return files, marked, err
}

func (t *Table) partition(ctx context.Context, name string) (*partition, error) {
	if p := t.partitions[name]; p != nil {
		return p, nil
	}
	files, marked, err := t.listFiles(ctx, name)
	if err != nil {
		return nil, err
	}
	p := &partition{marked: marked, groups: map[int]*group{}}
	for _, file := range files {
		id := groupID{name, file.group}
		switch {
		case t.replaced[id] != "":
			p.replaced = append(p.replaced, file)
		case t.timeline.committed(file.instant), file.number > 0 && t.planned[id] == file.instant:
			if err := p.add(name, file, t.Buckets); err != nil {
				return nil, err
			}
		}
	}
	for _, g := range p.groups {
		switch plan := t.plan(g); {
		case plan == "":
		case plan < g.newest().instant:
			return nil, halt.New(RemedyRecreate, "the pending compaction %s is older than the files of %s in group %s, so readers would miss what is written next",
				plan, g.newest().instant, path.Join(name, g.id))
		default:
			g.slice(plan)
		}
	}
	t.partitions[name] = p
	return p, nil
}

const bucketDigits = 8

func (p *partition) add(name string, file dataFile, buckets int) error {
	bucket, err := strconv.Atoi(file.group[:min(len(file.group), bucketDigits)])
	g := p.groups[bucket]
	switch {
	case err != nil || g != nil && g.id != file.group:
		return halt.New(RemedyRecreate, "file %s shows that the table does not have the BUCKET index, with one file group per bucket", path.Join(name, file.name))
	case buckets > 0 && bucket >= buckets:
		return halt.New("Set `buckets` to the table's own number. "+RemedyRecreate, "file %s shows that the table has more than %d buckets", path.Join(name, file.name), buckets)
	case g == nil:
		g = &group{Place: Place{name, bucket}, id: file.group}
		p.groups[bucket] = g
	}
	if s := g.slice(file.instant); file.number == 0 {
		s.base = file
	} else {
		s.logs = append(s.logs, file)
	}
	return nil
}

// groups returns every file group of the table, in a fixed order.
func (t *Table) groups(ctx context.Context) ([]*group, error) {
	if !t.listedAll {
		if err := t.discover(ctx, "", len(t.PartitionBy)); err != nil {
			return nil, err
		}
		t.listedAll = true
	}
	var groups []*group
	for _, p := range t.partitions {
		groups = slices.AppendSeq(groups, maps.Values(p.groups))
	}
	slices.SortFunc(groups, func(a, b *group) int { return cmp.Or(strings.Compare(a.Partition, b.Partition), a.Bucket-b.Bucket) })
	return groups, nil
}

func (t *Table) discover(ctx context.Context, folder string, depth int) error {
	if depth == 0 {
		_, err := t.partition(ctx, folder)
		return err
	}
	entries, err := t.store.List(ctx, t.path(folder))
	for _, entry := range entries {
		if err == nil && entry.Folder && entry.Name != metaFolder {
			err = t.discover(ctx, path.Join(folder, entry.Name), depth-1)
		}
	}
	return err
}

// Partitions returns the folders that hold rows, or did. An unpartitioned table has none.
func (t *Table) Partitions(ctx context.Context) (names []string, err error) {
	groups, err := t.groups(ctx)
	for _, g := range groups {
		if g.Partition != "" {
			names = append(names, g.Partition)
		}
	}
	return slices.Compact(names), err
}

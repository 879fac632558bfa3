package bulk

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/worlddb/worldd/client"
	"github.com/worlddb/worldd/world"
)

// defaultName is the name of an import that was given none.
const defaultName = "move-in"

// Progress is called with how far a stage has come, by one goroutine at a time.
type Progress func(stage string, done, total int64)

// Options say how to read the files, and what they may do.
type Options struct {
	// Name tells one import from another. Under one name, a row is imported once.
	Name string
	// Add lets a row add to what its holder already has from elsewhere. A Name implies it.
	Add bool
	// NoCreate makes it a fault if the account of a CSV row does not exist, or if a table lacks a row.
	NoCreate bool
	// Thousands is the thousands separator, "," or ".", which settles what 1,234 means.
	Thousands string
	// Ignore lists the columns to skip.
	Ignore []string
	// Table names the world's table that the files' rows are for, where they do not say so themselves.
	Table string
	// Replace lets a row overwrite a different row that has its key.
	Replace bool
	// TimeZone is the IANA name of the zone of the times in a spreadsheet that name none.
	TimeZone string
	// Now returns the time by the server's clock. The default is the local clock.
	Now func() time.Time
}

// namePattern allows no capitals, so that a name typed in another case cannot pay everyone again.
var namePattern = regexp.MustCompile(`^[a-z0-9._-]{0,64}$`)

// Check says what is wrong with the options, in the words of worldctl's flags.
func (o Options) Check() error {
	if !namePattern.MatchString(o.Name) {
		return fmt.Errorf("--name %.70q must be up to 64 of a-z, 0-9, '.', '_' and '-'", o.Name)
	}
	if o.Thousands != "" && o.Thousands != "," && o.Thousands != "." {
		return fmt.Errorf("--thousands must be , or . and not %.20q", o.Thousands)
	}
	_, err := o.zone()
	return err
}

// zone returns the location of TimeZone, or nil if there is none.
func (o Options) zone() (zone *time.Location, err error) {
	if o.TimeZone != "" {
		zone, err = time.LoadLocation(o.TimeZone)
	}
	if err != nil {
		return nil, fmt.Errorf("--time-zone %.70q is unknown: give a name such as UTC or Europe/Berlin", o.TimeZone)
	}
	return zone, nil
}

// Report is what an import found and did. An account's line counts as one row.
type Report struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
	// Earlier counts the rows that an earlier run imported, and New the others. Imported counts the new rows that
	// this run has imported.
	Earlier  int64 `json:"earlier"`
	New      int64 `json:"new"`
	Imported int64 `json:"imported"`
	// Accounts, Currencies and Items are what the new rows bring. The totals are decimal strings, by currency and by
	// kind.
	Accounts   int64             `json:"accounts"`
	Currencies map[string]string `json:"currencies"`
	Items      map[string]string `json:"items"`
	// Holds counts the holds that the new rows make. Released counts those whose goods go back to their source instead,
	// because the hold has expired or the file has no expiry. The totals include the goods of both.
	Holds    int64 `json:"holds"`
	Released int64 `json:"released"`

	// Tables counts the new rows of each of the world's tables, and Replaced those that overwrite another.
	Tables   map[string]int64 `json:"tables"`
	Replaced int64            `json:"replaced"`
	// Present counts the tables' rows that the world has just as the files do. They are neither Earlier nor New.
	Present int64 `json:"present"`
	// Changed counts the tables' rows among Earlier. The world has changed or deleted each of them since.
	Changed int64 `json:"changed"`

	// Faults lists the first few of the FaultCount faults.
	Faults     []Fault `json:"faults"`
	FaultCount int64   `json:"fault_count"`
}

// Import is one run of an import. Call Read for each file, then Check, and then Apply.
type Import struct {
	options           Options
	client            *client.Client
	currencies, kinds assets
	tables            tableSet
	zone              *time.Location
	progress          Progress

	files     []string
	fileBySum map[[sha256.Size]byte]string
	accounts  []*account
	byID      map[string]*account
	names     map[string]sourceLine    // display names, by nameKey
	items     map[[2]string]sourceLine // by account and the id that a table gives

	mu     sync.Mutex // guards report and the calls of progress
	report Report
}

// NewImport begins an import into the world that has this catalog.
func NewImport(c *client.Client, catalog world.Catalog, options Options, progress Progress) (*Import, error) {
	options.Name = cmp.Or(options.Name, defaultName)
	options.Add = options.Add || options.Name != defaultName
	zone, err := options.zone()
	if err != nil {
		return nil, err
	}
	tables, err := indexTables(catalog.Tables)
	if err != nil {
		return nil, err
	}
	if _, err := tables.find(options.Table); err != nil && options.Table != "" {
		return nil, fmt.Errorf("--table: %w", err)
	}
	return &Import{
		zone:       zone,
		tables:     tables,
		options:    options,
		client:     c,
		progress:   progress,
		currencies: indexAssets("currency", catalog.Currencies),
		kinds:      indexAssets("kind of item", catalog.Items),
		fileBySum:  map[[sha256.Size]byte]string{},
		byID:       map[string]*account{},
		names:      map[string]sourceLine{},
		items:      map[[2]string]sourceLine{},
		report: Report{
			Name:       options.Name,
			Faults:     []Fault{},
			Currencies: map[string]string{},
			Items:      map[string]string{},
			Tables:     map[string]int64{},
		},
	}, nil
}

func (im *Import) now() time.Time {
	if im.options.Now == nil {
		return time.Now()
	}
	return im.options.Now()
}

// Report returns the findings so far.
func (im *Import) Report() Report { return im.report }

// Read reads a file of any of the formats. It keeps data, which must not change afterwards. Faults of single
// rows go into the Report, so an error means that the file as a whole is unusable.
func (im *Import) Read(name string, data []byte) error {
	text, err := decode(data)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	sum := sha256.Sum256(data)
	if other, seen := im.fileBySum[sum]; seen {
		return fmt.Errorf("%s is the same as %s: give it once", name, other)
	}
	file := int32(len(im.files))
	im.fileBySum[sum] = name
	im.files = append(im.files, name)

	if start := strings.TrimLeft(text, "[ \t\r\n"); strings.HasPrefix(start, "{") {
		im.readLines(file, text)
		return nil
	}
	if err := im.readTable(file, text); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// add adds the entries of a row that was read without a fault.
func (im *Import) add(id string, entries ...entry) {
	a := im.byID[id]
	if a == nil {
		a = &account{id: id}
		im.byID[id] = a
		im.accounts = append(im.accounts, a)
	}
	a.entries = append(a.entries, entries...)
	im.report.Rows++
	im.progress("reading", im.report.Rows, 0)
}

// Check compares the files with the world, and changes no account. What it finds is in the Report.
func (im *Import) Check(ctx context.Context) error {
	status, err := im.client.Status(ctx)
	if err != nil {
		return err
	}
	inWorld := status.Accounts.Awake + status.Accounts.Hibernated
	if err := im.checkAccounts(ctx, inWorld); err != nil {
		return err
	}
	im.checkCaseInFiles()
	if err := im.checkRows(ctx, inWorld); err != nil {
		return err
	}
	im.addUpTotals(status.Supply)
	// The next check leaves refusals in the journal, so skip it if there are other faults already.
	if im.report.FaultCount > 0 {
		return nil
	}
	return im.checkTaken(ctx)
}

// advance adds to the progress of a stage that several goroutines work on.
func (im *Import) advance(stage string, done *int64, by, total int64) {
	im.mu.Lock()
	defer im.mu.Unlock()
	*done += by
	im.progress(stage, *done, total)
}

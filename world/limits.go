package world

import "github.com/worlddb/worldd/space"

// Limits on requests. They may rise in a later release, and never fall.
const (
	MaxKeyBytes   = 255 // of a key, a once and a reason
	MaxNameBytes  = 128 // of every id and name
	MaxMetaBytes  = 16 << 10
	MaxAttrsBytes = 16 << 10
	MaxDocBytes   = 256 << 10
	MaxTxBytes    = 1 << 20 // of one transaction's JSON
	MaxOps        = 1000    // in one transaction
	MaxBatchTxs   = 10_000
	MaxBatchOps   = 100_000  // in all the transactions of one batch
	MaxCurrencies = 1000     // retired ones included
	MaxItemKinds  = 50_000   // retired ones included
	MaxArgsBytes  = 64 << 10 // of a command's arguments, and of its result
)

// Limits on holds.
const (
	MaxHolds       = 1000 // that one account has at a time
	MaxHoldStacks  = 250  // in one hold, so that one small transaction can give them back, or import them
	MaxHoldSeconds = 366 * secondsPerDay
)

// Limits on what one transaction does, which keep it from stalling the others.
const (
	MaxEvents         = 50_000
	MaxEventBytes     = 4 << 20
	MaxStacksScanned  = 1_000_000
	MaxBytesRewritten = 64 << 20
	MaxNoticeBytes    = 1 << 20
)

// A revert has higher limits, since it undoes many transactions at once. Its events must still fit in a journal entry.
const (
	MaxRevertEventBytes     = 24 << 20
	MaxRevertBytesRewritten = 256 << 20
)

// Limits on zones and entities.
const (
	MaxZones    = 4096 // in the catalog, retired ones included
	MaxEntities = 1_000_000
	// MaxZoneCoordinate leaves room for the offsets of children.
	MaxZoneCoordinate = 250_000 * space.Metre
)

// Limits on hibernation. An account beyond either stays awake, since waking it would stall other transactions.
const (
	MaxBlobRows  = 10_000 // stacks, containers and documents
	MaxBlobBytes = 1 << 20
)

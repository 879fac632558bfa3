//go:build !amd64

package interest

func markBusy(set []uint8, entities []index, all []changeSet) { markBusyPortable(set, entities, all) }

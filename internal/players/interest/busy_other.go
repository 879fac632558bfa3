//go:build !amd64

package interest

func markBusy(set []uint8, entities []index, all []news) { markBusyPortable(set, entities, all) }

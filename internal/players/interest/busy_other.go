//go:build !amd64

package interest

func markBusy(set []uint8, entities []entityIndex, changes []changeSet) {
	markBusyPortable(set, entities, changes)
}

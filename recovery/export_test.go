package recovery

// The tests' short histories then take the path of a long one.
func init() { spillEvents = 64 }

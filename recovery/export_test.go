package recovery

// A low threshold makes the tests' short histories spill their cold rows, as a long history does.
func init() { spillEvents = 64 }

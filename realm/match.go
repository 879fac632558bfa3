package realm

func addMatch(*modules) {}

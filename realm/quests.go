package realm

func addQuests(*modules) {}

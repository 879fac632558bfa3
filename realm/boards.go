package realm

func addBoards(*modules) {}

package realm

func addGuilds(*modules) {}

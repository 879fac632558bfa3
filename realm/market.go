package realm

func addMarket(*modules) {}

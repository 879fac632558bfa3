package realm

func addFriends(*modules) {}

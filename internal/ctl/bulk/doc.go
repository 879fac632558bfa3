// Package bulk exports accounts, balances and items to files, and imports them, over the HTTP API.
//
// An import reads its files into entries, checks them against the world, and only then writes. Each transaction is
// for one account, and also stores a record in a document of that account, which lists the entries that it imported.
// A later run compares the files with those records. So each row is imported once, and neither the order of the rows
// nor their exact bytes matter.
//
// A file is either JSON Lines, with one account on each line, or a CSV table of balances or of items.
package bulk

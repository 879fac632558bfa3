// Package bulk exports accounts, balances, items and the rows of tables to files, and imports them, over the HTTP API.
//
// An import reads its files into entries, checks them against the world, and only then writes. Each transaction is
// for one account, and also stores a record in a document of that account, which lists the entries that it imported.
// A later run compares the files with those records. So each row is imported once, and neither the order of the rows
// nor their exact bytes matter.
//
// A row of one of the world's tables has a transaction of its own, whose once is a digest of the row. A later run
// compares the files with the table, and looks up each row's once: see rows_record.go.
//
// A file is either JSON Lines, with one account or row on each line, or a CSV table of balances, of items or of rows.
package bulk

package sink

type documentKey struct{ account, name string }

// document is a document's state at the end of a chunk.
type document struct {
	version int64 // 0 if the document has been deleted
	value   string
}

func (ch *chunk) writeDocuments(tx *sqlTx) {
	var deletedAccounts, deletedNames []string
	var accounts, names, values []string
	var versions []int64
	for key, doc := range ch.documents {
		if doc.version == 0 {
			deletedAccounts = append(deletedAccounts, key.account)
			deletedNames = append(deletedNames, key.name)
			continue
		}
		accounts = append(accounts, key.account)
		names = append(names, key.name)
		versions = append(versions, doc.version)
		values = append(values, doc.value)
	}

	if len(deletedNames) > 0 {
		tx.exec(`DELETE FROM worldd.documents d USING unnest($1::text[], $2::text[]) AS c (account, name)
			WHERE (d.account, d.name) = (c.account, c.name)`, deletedAccounts, deletedNames)
	}
	if len(names) > 0 {
		tx.exec(`INSERT INTO worldd.documents
			SELECT account, name, version, value::jsonb
			FROM unnest($1::text[], $2::text[], $3::bigint[], $4::text[]) AS c (account, name, version, value)
			ORDER BY account COLLATE "C"
			ON CONFLICT (account, name) DO UPDATE SET version = excluded.version, value = excluded.value`,
			accounts, names, versions, values)
	}
}

// Command worldctl operates a worldd server and its data directory.
package main

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/worlddb/worldd/internal/ctl/cli"
	"github.com/worlddb/worldd/internal/postgres"
	"github.com/worlddb/worldd/internal/system/datadir"
)

// app holds the flags that commands share.
type app struct {
	data, server string
	tlsCA        string
	json         bool
	postgres     string
	archive      string       // set if the command takes --archive
	db           *postgres.DB // set if the command takes --postgres and was given a URL
}

func main() {
	a := &app{}
	root := &cobra.Command{
		Use:   "worldctl",
		Short: "worldctl operates a worldd server and its data directory",
		Long: "worldctl operates a worldd server and its data directory.\n\n" +
			"Online commands find the server and its token through --data, or take --server and WORLDD_ADMIN_TOKEN.\n" +
			"Offline commands need the server stopped. Exit codes: 0 done, 1 failed or damage found, 2 wrong usage.",
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.openPostgres(cmd); err != nil {
				return err
			}
			if cmd.Flags().Changed("data") {
				return nil // an explicit --data wins over a forgotten WORLDD_SERVER
			}
			return cli.FromEnvironment(cmd.Flags(), "data", "server")
		},
	}

	f := root.PersistentFlags()
	f.StringVar(&a.data, "data", datadir.Default, "the data `directory` (WORLDD_DATA)")
	f.StringVar(&a.server, "server", "", "the server's `URL` (WORLDD_SERVER)")
	f.StringVar(&a.tlsCA, "tls-ca", "",
		"a PEM `file` with the authority of the server's certificate, if that is private (WORLDD_TLS_CA)")
	f.BoolVar(&a.json, "json", false, "print JSON")
	root.AddCommand(
		a.deployCommand(),
		a.initCommand(), a.testCommand(), a.statusCommand(), a.readyCommand(), a.txCommand(), a.gameQueryCommand(),
		a.accountCommand(), a.historyCommand(), a.revertCommand(),
		a.checkpointCommand(), a.backupCommand(), a.recoverCommand(), a.verifyCommand(), a.journalCommand(),
		a.exportCommand(), a.importCommand(), a.tableCommand(), a.tokenCommand(),
		a.clusterCommand(), a.hibernateCommand(), a.sinkCommand(), a.migrateCommand(), a.botsCommand(),
	)
	root.AddCommand(a.generateCommand())
	root.AddCommand(a.moderationCommands()...)
	os.Exit(cli.Run(root, func(err error) {
		if a.json {
			_ = printJSON(os.Stdout, map[string]any{"error": map[string]string{"message": err.Error()}})
		}
	}))
}

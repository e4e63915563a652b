//! Every command, in the order in which `help` lists them.

use super::arguments::Terminator;
use super::definition::{Command, CommandScope};
use super::{
    cluster, import, limits, schema, session, settings, summarize, transactions, transfer, upkeep,
    variables,
};

/// The defaults of a command.
const DEFAULTS: Command = Command {
    name: "",
    shortest_prefix: 3,
    usage: "",
    summary: "",
    details: "",
    example: "",
    terminator: Terminator::Line,
    required_flags: &[],
    scope: CommandScope::Session,
    run: |_, arguments| arguments.finish(),
};

const EXIT: Command = Command {
    name: "exit",
    shortest_prefix: 2,
    usage: "exit | quit",
    summary: "Leaves the shell, or ends the script.",
    example: "exit",
    run: session::exit,
    ..DEFAULTS
};

const EXPLAIN: Command = Command {
    name: "explain",
    shortest_prefix: 7,
    usage: "explain [analyze] STATEMENT;",
    summary: "Prints the plan of a statement, and its reach on a cluster.",
    details: "With analyze it runs the statement and keeps no write. It shows the rows at each \
              step, the time, and any index that would avoid most of the reading.",
    example: "explain SELECT name FROM users WHERE id = 1;",
    terminator: Terminator::Semicolon,
    run: schema::explain,
    ..DEFAULTS
};

const SUMMARIZE: Command = Command {
    name: "summarize",
    shortest_prefix: 4,
    usage: "summarize [TABLE | -query 'SELECT ...'] [-sample ROWS | -all] | summarize SELECT ...;",
    summary: "Shows the types, gaps and ranges of each column and each path inside it.",
    details: "Without a table it lists all tables with their rows and sizes. Of a cluster it reads \
              10,000 rows unless told otherwise.",
    example: "summarize users",
    scope: CommandScope::Outside,
    run: summarize::tables,
    ..DEFAULTS
};

/// `summarize` before a query, which ends as a statement does.
pub(super) static SUMMARIZE_QUERY: Command =
    Command { terminator: Terminator::Semicolon, run: summarize::query, ..SUMMARIZE };

pub(in crate::shell) static COMMANDS: &[Command] = &[
    Command {
        name: "mode",
        usage: "mode [json [-pretty] | column | line | csv [-header] | markdown]",
        summary: "Shows or sets the format of rows.",
        example: "mode column",
        run: settings::mode,
        ..DEFAULTS
    },
    Command {
        name: "namespace",
        usage: "namespace [NAME]",
        summary: "Sets the namespace of table names that have none.",
        details: "Without a name it goes back to sysdefault.",
        example: "namespace shop",
        run: settings::namespace,
        ..DEFAULTS
    },
    Command {
        name: "tree",
        shortest_prefix: 4,
        usage: "tree [-mermaid] [TABLE]",
        summary: "Draws the table hierarchies with their keys and indexes.",
        details: "-mermaid prints the source of a diagram for a README.",
        example: "tree users",
        run: schema::tree,
        ..DEFAULTS
    },
    Command {
        name: "show ddl",
        shortest_prefix: 8,
        usage: "show ddl TABLE",
        summary: "Prints the statements that create a table and its indexes.",
        example: "show ddl users",
        run: schema::show_ddl,
        ..DEFAULTS
    },
    EXPLAIN,
    Command {
        name: "show query",
        shortest_prefix: 10,
        usage: "show query STATEMENT;",
        summary: "The same as explain.",
        example: "show query SELECT name FROM users WHERE id = 1;",
        ..EXPLAIN
    },
    Command {
        name: "var",
        usage: "var [NAME [= VALUE | += STRING] | -unset NAME]",
        summary: "Sets, lists or unsets the values of bind variables.",
        details: "A value is JSON, or NULL for SQL NULL. The first ? of a statement is named 1.",
        example: "var id = 1\nDECLARE $id INTEGER; SELECT name FROM users WHERE id = $id;",
        scope: CommandScope::Group,
        run: variables::var,
        ..DEFAULTS
    },
    Command {
        name: "load",
        usage: "load [-file] FILE",
        summary: "Runs a script.",
        details: "A script looks for the files that it names beside itself first.",
        example: "load -file schema.sql",
        required_flags: &[&["-file"]],
        run: session::load,
        ..DEFAULTS
    },
    Command {
        name: "put",
        usage: "put -table TABLE (-json TEXT | -file FILE [json | csv])",
        summary: "Writes a whole row, replacing any that has its key.",
        details: "With -file it is the same as import.",
        example: r#"put -table users -json '{"id": 9, "name": "Noor"}'"#,
        required_flags: &[&["-table"], &["-json", "-file"]],
        scope: CommandScope::Group,
        run: import::put,
        ..DEFAULTS
    },
    Command {
        name: "export",
        usage: "export (-table TABLE | -query 'SELECT ...') [-file FILE] [json | csv | parquet] \
                [-overwrite] [-raw]",
        summary: "Writes a table or a query as JSON Lines, CSV or Parquet.",
        details: "A name that ends in .gz or .zst compresses the text. \
                  In CSV, text that a spreadsheet would run as a formula gets an apostrophe in \
                  front, which import takes off. -raw does without.",
        example: "export -table users csv",
        required_flags: &[&["-table", "-query"]],
        scope: CommandScope::Outside,
        run: transfer::export,
        ..DEFAULTS
    },
    Command {
        name: "import",
        usage: "import [-create] [-table TABLE] -file FILE [FORMAT] [OPTION...] (see help import)",
        summary: "Loads all the rows of a file, a folder or a pattern, or none.",
        details: "-create makes a table that fits the rows, with -key A,B as its key and, with \
                  -collection, as a JSON collection. FORMAT is json, csv, parquet, excel, mongodb \
                  or dynamodb; text may be in gzip or zstd. -file - reads standard input. \
                  -rejects FILE sets bad rows aside, -skip-unknown leaves out fields that the table \
                  lacks, and -keep-last allows different rows with one key. -path NAME finds the \
                  rows in a JSON document, -sheet NAME in a workbook. Where text leaves a doubt, \
                  the message names the option to add: -encoding NAME, -header, -no-header, \
                  -columns A,B, -separator C, -quotes, -no-quotes, -null TEXT, \
                  -decimal point|comma, -dates dmy|mdy or -raw.",
        example: "import -table users -file users.csv",
        required_flags: &[&["-file"]],
        scope: CommandScope::Outside,
        run: import::import,
        ..DEFAULTS
    },
    SUMMARIZE,
    Command {
        name: "dump",
        shortest_prefix: 4,
        usage: "dump [-schema] [TABLE] [-file FILE] [-overwrite]",
        summary: "Prints a script that rebuilds the database or a hierarchy.",
        details: "With a TABLE it covers that and those below it. -schema leaves out the rows.",
        example: "dump -schema users",
        scope: CommandScope::Outside,
        run: transfer::dump,
        ..DEFAULTS
    },
    Command {
        name: "begin",
        shortest_prefix: 5,
        usage: "begin",
        summary: "Starts a transaction: what follows is kept only by commit.",
        details: "It covers DDL and imports too. Other writers wait until it ends. A cluster has none.",
        example: "begin\nDELETE FROM users;\nrollback",
        run: transactions::begin,
        ..DEFAULTS
    },
    Command {
        name: "commit",
        shortest_prefix: 6,
        usage: "commit",
        summary: "Ends the transaction, and keeps its changes.",
        example: "begin\nDELETE FROM users;\ncommit",
        run: transactions::commit,
        ..DEFAULTS
    },
    Command {
        name: "rollback",
        shortest_prefix: 8,
        usage: "rollback",
        summary: "Ends the transaction, and undoes its changes.",
        example: "begin\nDELETE FROM users;\nrollback",
        run: transactions::rollback,
        ..DEFAULTS
    },
    Command {
        name: "verify",
        shortest_prefix: 4,
        usage: "verify",
        summary: "Checks the file's pages, rows and indexes for damage.",
        example: "verify",
        scope: CommandScope::Outside,
        run: upkeep::verify,
        ..DEFAULTS
    },
    Command {
        name: "backup",
        shortest_prefix: 4,
        usage: "backup [-salvage] [-file] FILE",
        summary: "Writes a consistent copy of the database to a new file.",
        details: "The copy is a database like any other. A damaged database is refused, unless -salvage\ncopies all that is sound and lists what is not.",
        example: "backup -file monday.redb",
        required_flags: &[&["-file"]],
        scope: CommandScope::Outside,
        run: upkeep::backup,
        ..DEFAULTS
    },
    Command {
        name: "compact",
        shortest_prefix: 4,
        usage: "compact",
        summary: "Shrinks the file by its free space and its expired rows.",
        example: "compact",
        scope: CommandScope::Outside,
        run: upkeep::compact,
        ..DEFAULTS
    },
    Command {
        name: "output",
        usage: "output [stdout | FILE]",
        summary: "Shows or sets where the rows of queries go.",
        details: "Rows are added to the end of the file.",
        example: "output rows.json",
        scope: CommandScope::Outside,
        run: settings::output,
        ..DEFAULTS
    },
    Command {
        name: "timer",
        shortest_prefix: 5,
        usage: "timer [on | off]",
        summary: "Prints the time that each statement takes.",
        example: "timer on",
        run: settings::timer,
        ..DEFAULTS
    },
    Command {
        name: "page",
        shortest_prefix: 4,
        usage: "page [on | off | LINES]",
        summary: "Shows or sets whether long results go to a pager.",
        details: "At the prompt, a result longer than the screen, or than LINES, goes to $PAGER or less.",
        example: "page off",
        run: settings::page,
        ..DEFAULTS
    },
    Command {
        name: "edit",
        shortest_prefix: 4,
        usage: "edit",
        summary: "Opens the last statement in your editor.",
        details: "The editor is $VISUAL, $EDITOR or vi. What you save comes back to the prompt, \
                  where Enter runs it. In a script it does nothing.",
        example: "edit",
        scope: CommandScope::Outside,
        run: session::edit,
        ..DEFAULTS
    },
    Command {
        name: "history",
        shortest_prefix: 4,
        usage: "history [-last N] [-from N] [-to N]",
        summary: "Lists what was typed in this session.",
        example: "history -last 5",
        run: session::history,
        ..DEFAULTS
    },
    Command {
        name: "show faults",
        shortest_prefix: 11,
        usage: "show faults [-last] [-command N]",
        summary: "Lists the errors of this session.",
        example: "show faults -last",
        run: session::show_faults,
        ..DEFAULTS
    },
    Command {
        name: "version",
        usage: "version",
        summary: "Prints the version of nosqlsh.",
        example: "version",
        run: session::version,
        ..DEFAULTS
    },
    Command {
        name: "help",
        shortest_prefix: 2,
        usage: "help [STATEMENT | COMMAND | FUNCTION]",
        summary: "Shows the syntax of something, and an example.",
        example: "help create table",
        run: session::help,
        ..DEFAULTS
    },
    EXIT,
    Command { name: "quit", summary: "The same as exit.", example: "quit", ..EXIT },
    Command {
        name: "timeout",
        shortest_prefix: 5,
        usage: "timeout [MILLISECONDS]",
        summary: "Shows or sets how long a cluster may take over one request.",
        details: "A query makes a request for each batch of rows. A file needs no timeout.",
        example: "timeout 12000",
        run: cluster::timeout,
        ..DEFAULTS
    },
    Command {
        name: "updatelimit",
        shortest_prefix: 11,
        usage: "updatelimit [ROWS]",
        summary: "Shows or sets how many rows one UPDATE may change.",
        details: "It starts at Oracle's 1,000. An application sets it as the limit of its request.",
        example: "updatelimit 5000",
        run: cluster::update_limit,
        ..DEFAULTS
    },
    Command {
        name: "limits",
        shortest_prefix: 6,
        usage: "limits [TABLE] [-read UNITS -write UNITS -storage GB | -on-demand -storage GB]",
        summary: "Shows or sets the throughput and storage of tables in Oracle's cloud.",
        details: "Without a table, it is about those that CREATE TABLE makes from now on. The cloud bills for limits.",
        example: "limits -read 50 -write 50 -storage 25",
        run: limits::limits,
        ..DEFAULTS
    },
    Command {
        name: "consistency",
        shortest_prefix: 4,
        usage: "consistency [ABSOLUTE | NONE_REQUIRED | NONE_REQUIRED_NO_MASTER | -time -permissible-lag MS -timeout MS]",
        summary: "Shows or sets whether reads from a cluster may lag.",
        details: "Every read of a file sees the latest write.",
        example: "consistency NONE_REQUIRED",
        run: cluster::consistency,
        ..DEFAULTS
    },
    Command {
        name: "durability",
        usage: "durability [COMMIT_SYNC | COMMIT_NO_SYNC | COMMIT_WRITE_NO_SYNC | -master-sync P -replica-sync P -replica-ack A]",
        summary: "Shows or sets when a cluster reports a write as done.",
        details: "Every write to a file is on disk before it is reported.",
        example: "durability COMMIT_NO_SYNC",
        run: cluster::durability,
        ..DEFAULTS
    },
    Command {
        name: "connect",
        shortest_prefix: 4,
        usage: "connect -endpoint URL [-username NAME] [-password-file FILE] [-ca-file FILE] [-cloud] | -region NAME [-profile NAME] [-compartment OCID] | -file DATABASE [-cloud]",
        summary: "Switches to a cluster's HTTP proxy, a region of Oracle's cloud, or a database file.",
        details: "Variables and settings stay. Oracle's form, with -host, -port and -name, is accepted and changes nothing.",
        example: "connect -file archive.redb",
        required_flags: &[&["-name", "-endpoint", "-region", "-file"]],
        scope: CommandScope::Outside,
        run: cluster::connect,
        ..DEFAULTS
    },
    Command {
        name: "verbose",
        shortest_prefix: 4,
        usage: "verbose [on | off]",
        summary: cluster::NO_EFFECT,
        example: "verbose on",
        run: |shell, arguments| cluster::toggle(shell, arguments, "Verbose"),
        ..DEFAULTS
    },
    Command {
        name: "debug",
        shortest_prefix: 4,
        usage: "debug [on | off]",
        summary: cluster::NO_EFFECT,
        example: "debug on",
        run: |shell, arguments| cluster::toggle(shell, arguments, "Debug"),
        ..DEFAULTS
    },
    Command {
        name: "hidden",
        usage: "hidden [on | off]",
        summary: cluster::NO_EFFECT,
        example: "hidden on",
        run: |shell, arguments| cluster::toggle(shell, arguments, "Hidden"),
        ..DEFAULTS
    },
];

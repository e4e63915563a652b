//! The syntax tree: what a statement says, before any name is looked up or any rule checked.
//!
//! Every [`Span`] counts bytes in the text of the statement.

mod ddl;
mod expr;
mod path;
mod query;
mod types;

pub use ddl::*;
pub use expr::*;
pub use path::*;
pub use query::*;
pub use types::*;

use crate::error::Span;

/// One statement.
#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    /// SELECT.
    Query(Box<Query>),
    /// INSERT or UPSERT.
    Insert(Box<Insert>),
    /// UPDATE.
    Update(Box<Update>),
    /// DELETE.
    Delete(Box<Delete>),
    /// CREATE TABLE.
    CreateTable(CreateTable),
    /// ALTER TABLE.
    AlterTable(AlterTable),
    /// DROP TABLE.
    DropTable(DropTable),
    /// CREATE INDEX.
    CreateIndex(CreateIndex),
    /// DROP INDEX.
    DropIndex(DropIndex),
    /// CREATE NAMESPACE.
    CreateNamespace(CreateNamespace),
    /// DROP NAMESPACE.
    DropNamespace(DropNamespace),
    /// CREATE REGION.
    CreateRegion(Name),
    /// DROP REGION.
    DropRegion(Name),
    /// SET LOCAL REGION.
    SetLocalRegion(Name),
    /// DESCRIBE.
    Describe(Describe),
    /// SHOW.
    Show(Show),
    /// A statement that only a cluster can run.
    Cluster(ClusterFeature),
}

/// What a statement that needs a cluster is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterFeature {
    /// CREATE, ALTER, DROP or SHOW USER, and SHOW USERS.
    Users,
    /// CREATE, DROP or SHOW ROLE, and SHOW ROLES.
    Roles,
    /// GRANT and REVOKE.
    Privileges,
    /// CREATE FULLTEXT INDEX.
    FullTextIndexes,
}

/// An identifier as written, or the content of a string that stands for one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    /// The name, without quotes. That of a variable includes its `$`.
    pub text: String,
    /// Where it stands, quotes included.
    pub span: Span,
}

/// A value with its position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spanned<T> {
    /// What was written.
    pub value: T,
    /// Where it stands.
    pub span: Span,
}

/// `namespace:parent.child`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableNameRef {
    /// What stands before the colon. It may hold dots.
    pub namespace: Option<Name>,
    /// The names from the root table down; never empty.
    pub path: Vec<Name>,
    /// The whole name.
    pub span: Span,
}

impl TableNameRef {
    /// The path joined by dots, without the namespace.
    pub fn dotted(&self) -> String {
        let names: Vec<&str> = self.path.iter().map(|name| name.text.as_str()).collect();
        names.join(".")
    }
}

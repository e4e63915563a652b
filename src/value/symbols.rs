//! The symbols of an ENUM.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The symbols of an ENUM in order, which can also be found by name.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub struct Symbols(Arc<SymbolTable>);

#[derive(Debug)]
struct SymbolTable {
    names: Box<[String]>,
    /// The positions, sorted by their names.
    by_name: Box<[u32]>,
}

impl Symbols {
    /// The position of the symbol `name`.
    pub fn position(&self, name: &str) -> Option<u32> {
        let SymbolTable { names, by_name } = &*self.0;
        let at = by_name.binary_search_by_key(&name, |at| &names[*at as usize]).ok()?;
        Some(by_name[at])
    }
}

impl From<Vec<String>> for Symbols {
    fn from(names: Vec<String>) -> Self {
        let mut by_name: Box<[u32]> = (0..).take(names.len()).collect();
        by_name.sort_unstable_by_key(|at| &names[*at as usize]);
        Symbols(Arc::new(SymbolTable { names: names.into(), by_name }))
    }
}

impl From<Symbols> for Vec<String> {
    fn from(symbols: Symbols) -> Self {
        symbols.to_vec()
    }
}

impl Deref for Symbols {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0.names
    }
}

impl PartialEq for Symbols {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || **self == **other
    }
}

//! Finds passwords in what was typed, to keep them out of messages and of the history.

use std::sync::LazyLock;

use regex::Regex;

/// Plain text is searched, not tokens, because a password may stand in a mistyped statement or in
/// one that is commented out.
static PASSWORDS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let quoted = r#""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?"#;
    let word = format!(r"({quoted}|[^\s;]+)");
    let gap = r"(?:\s|\\\n|/\*.*?\*/|(?://|#)[^\n]*\n)";
    let before = format!(r"(?:\bidentified{gap}+by\b|-password{gap})");
    let patterns = [
        format!(r"{before}{gap}*{word}(?:[^;]*?\breplace\b{gap}*{word})?"),
        // Even if the keywords are mistyped, the first strings are the passwords.
        format!(r#"\b(?:create|alter)\s+user\b[^;'"]*({quoted})(?:[^;'"]*({quoted}))?"#),
    ];
    patterns.iter().flat_map(|pattern| Regex::new(&format!("(?is){pattern}"))).collect()
});

/// The passwords in a statement or command.
pub struct Secrets(Vec<String>);

impl Secrets {
    /// The passwords in `text`.
    pub fn of(text: &str) -> Self {
        let lower = text.to_ascii_lowercase();
        // Saves compiling the pattern for nearly every text.
        let is_about_users = lower.split_whitespace().any(|word| word == "user");
        if !is_about_users && !lower.contains("identified") && !lower.contains("-password") {
            return Secrets(Vec::new());
        }
        let found = PASSWORDS.iter().flat_map(|pattern| pattern.captures_iter(text));
        let words = found.flat_map(|groups| [groups.get(1), groups.get(2)]).flatten();
        Secrets(words.map(|word| word.as_str().to_owned()).take(MOST_SECRETS).collect())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `text` with stars in place of the passwords. Byte offsets and lines stay as they were.
    pub fn masked(&self, text: &str) -> String {
        let star = |byte| if byte == b'\n' { '\n' } else { '*' };
        self.0.iter().fold(text.to_owned(), |text, secret| {
            text.replace(secret, &secret.bytes().map(star).collect::<String>())
        })
    }
}

/// Bounds the work, as masking takes a pass for each password. A valid statement has at most two.
const MOST_SECRETS: usize = 64;

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(text: &str) -> String {
        Secrets::of(text).masked(text)
    }

    #[test]
    fn new_and_old_passwords_are_masked() {
        assert_eq!(
            masked(r#"ALTER USER u IDENTIFIED /* x */ BY "n;e\"w" REPLACE 'old'"#),
            "ALTER USER u IDENTIFIED /* x */ BY ******** REPLACE *****"
        );
    }

    #[test]
    fn mistyped_passwords_are_masked() {
        assert_eq!(
            masked("create user u identified by hunter2!"),
            "create user u identified by ********"
        );
        assert_eq!(masked("create user u identified by 'a b"), "create user u identified by ****");
        assert_eq!(
            masked("alter user u identifed 'ab' replce 'c'"),
            "alter user u identifed **** replce ***"
        );
    }

    #[test]
    fn other_text_has_no_secrets() {
        assert!(Secrets::of("SELECT identified FROM t ORDER BY identified").is_empty());
    }
}

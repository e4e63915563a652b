//! What the grammar matched, as nodes that are cheap to copy and to search.

use pest::Token;
use pest::iterators::Pairs;

use super::grammar::Rule;
use super::scanner::Tokens;
use crate::error::{Error, ErrorKind, Result, Span};

/// The matched rules, each before its descendants.
pub(super) struct ParseTree<'a> {
    text: &'a str,
    entries: Vec<NodeData>,
}

struct NodeData {
    rule: Rule,
    span: Span,
    /// The index just past the last descendant.
    next: usize,
}

impl<'a> ParseTree<'a> {
    pub fn new(text: &'a str, pairs: Pairs<'a, Rule>) -> Self {
        let tokens = pairs.tokens();
        let mut entries: Vec<NodeData> = Vec::with_capacity(tokens.len() / 2);
        // Until an entry ends, its `next` holds its parent, which saves a stack.
        let mut open = 0;
        for token in tokens {
            let count = entries.len();
            match token {
                Token::Start { rule, pos } => {
                    entries.push(NodeData {
                        rule,
                        span: Span::new(pos.pos(), pos.pos()),
                        next: open,
                    });
                    open = count;
                }
                Token::End { pos, .. } => {
                    let entry = &mut entries[open];
                    entry.span.end = pos.pos();
                    open = std::mem::replace(&mut entry.next, count);
                }
            }
        }
        ParseTree { text, entries }
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

/// One matched rule.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    tree: &'a ParseTree<'a>,
    index: usize,
}

impl<'a> Node<'a> {
    fn entry(self) -> &'a NodeData {
        &self.tree.entries[self.index]
    }

    pub fn rule(self) -> Rule {
        self.entry().rule
    }

    /// The text of the whole statement.
    pub fn source(self) -> &'a str {
        self.tree.text
    }

    /// Where the node stands, less the blanks and comments that pest takes in when a rule ends
    /// with something optional.
    pub fn span(self) -> Span {
        let Span { start, end } = self.entry().span;
        let text = &self.tree.text[start..end];
        let is_exact = self.entry().next == self.index + 1
            || (end < self.tree.text.len() && !text.ends_with([' ', '\t', '\r', '\n', '/']));
        let length = if is_exact {
            text.len()
        } else if memchr::memchr3(b'/', b'#', b'\\', text.as_bytes()).is_none() {
            text.trim_ascii_end().len()
        } else {
            Tokens::new(text).significant().last().map_or(0, |token| token.span.end)
        };
        Span::new(start, start + length)
    }

    pub fn text(self) -> &'a str {
        let span = self.span();
        &self.tree.text[span.start..span.end]
    }

    pub fn children(self) -> Siblings<'a> {
        Siblings { tree: self.tree, from: self.index + 1, to: self.entry().next }
    }

    /// The children that match `rule`.
    pub fn all(self, rule: Rule) -> impl Iterator<Item = Node<'a>> {
        self.children().filter(move |child| child.rule() == rule)
    }

    pub fn find(self, rule: Rule) -> Option<Node<'a>> {
        self.all(rule).next()
    }

    pub fn has(self, rule: Rule) -> bool {
        self.find(rule).is_some()
    }

    /// A child that the grammar guarantees.
    pub fn get(self, rule: Rule) -> Result<Node<'a>> {
        self.find(rule).ok_or_else(|| self.unexpected())
    }

    /// The child at a position that the grammar guarantees.
    pub fn child(self, position: usize) -> Result<Node<'a>> {
        self.children().nth(position).ok_or_else(|| self.unexpected())
    }

    /// The error for a node that the builder does not handle.
    #[cold]
    pub fn unexpected(self) -> Error {
        let message = format!("{:?} cannot stand here", self.rule());
        Error::new(ErrorKind::Syntax, message).at(self.span())
    }
}

/// A run of nodes with one parent.
#[derive(Clone)]
pub(super) struct Siblings<'a> {
    tree: &'a ParseTree<'a>,
    from: usize,
    to: usize,
}

impl<'a> Siblings<'a> {
    /// Those before `node`, and those after it.
    pub fn around(&self, node: Node<'a>) -> (Self, Self) {
        (Siblings { to: node.index, ..*self }, Siblings { from: node.entry().next, ..*self })
    }

    /// The node, if there is exactly one.
    pub fn only(&self) -> Option<Node<'a>> {
        self.clone().next().filter(|node| node.entry().next == self.to)
    }

    pub fn span(&self) -> Span {
        let ends = self.clone().next().zip(self.clone().last());
        ends.map_or_else(Span::default, |(first, last)| first.entry().span.to(last.span()))
    }
}

impl<'a> Iterator for Siblings<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        let node = (self.from < self.to).then_some(Node { tree: self.tree, index: self.from })?;
        self.from = node.entry().next;
        Some(node)
    }
}

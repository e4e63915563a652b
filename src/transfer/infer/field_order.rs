//! The order in which JSON text gives its fields. A map that is read from it has them sorted.

use jiter::{Jiter, JiterResult, Peek};

use super::shape::LEVELS;

/// The fields of an object, each with those inside it. An array counts as its first element.
#[derive(Debug, Default)]
pub(super) struct FieldOrder(Vec<(String, FieldOrder)>);

impl FieldOrder {
    pub const UNKNOWN: &FieldOrder = &FieldOrder(Vec::new());

    pub fn of(text: &str) -> Self {
        let mut jiter = Jiter::new(text.as_bytes()).with_allow_inf_nan();
        jiter.peek().and_then(|first| Self::read(&mut jiter, first, LEVELS + 1)).unwrap_or_default()
    }

    fn read(jiter: &mut Jiter<'_>, first: Peek, levels: usize) -> JiterResult<Self> {
        let mut order = FieldOrder::default();
        match first {
            Peek::Object if levels > 0 => {
                let mut next = jiter.known_object()?.map(str::to_owned);
                while let Some(name) = next {
                    let first = jiter.peek()?;
                    order.0.push((name, Self::read(jiter, first, levels - 1)?));
                    next = jiter.next_key()?.map(str::to_owned);
                }
            }
            Peek::Array if levels > 0 => {
                if let Some(first) = jiter.known_array()? {
                    order = Self::read(jiter, first, levels - 1)?;
                    while let Some(next) = jiter.array_step()? {
                        jiter.known_skip(next)?;
                    }
                }
            }
            _ => jiter.known_skip(first)?,
        }
        Ok(order)
    }

    pub fn fields(&self) -> impl Iterator<Item = (&String, &FieldOrder)> {
        self.0.iter().map(|(name, inside)| (name, inside))
    }

    pub fn inside(&self, name: &str) -> &FieldOrder {
        self.fields().find(|field| field.0 == name).map_or(FieldOrder::UNKNOWN, |field| field.1)
    }
}

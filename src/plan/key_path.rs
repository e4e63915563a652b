//! Expressions seen as paths from a row, to be matched with the fields of an index.

use crate::check::{Op, Selection, TypedExpr};
use crate::functions::{self, Body, RowProperty};
use crate::schema::{IndexField, IndexFunction, PathStep};

/// A variable that stands for one element of an array or one field of a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ElementVariable {
    /// Unique among the statement's element variables.
    pub id: usize,
    /// How many steps lead to it.
    pub depth: usize,
}

/// A path that yields at least the items of some expression.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct KeyPath {
    pub source: usize,
    pub steps: Vec<PathStep>,
    pub function: Option<IndexFunction>,
    /// The variable that the expression starts from, if not from the row.
    pub element: Option<ElementVariable>,
}

/// The paths that variables stand for.
#[derive(Default)]
pub(super) struct VariablePaths {
    pub slots: Vec<Option<KeyPath>>,
    pub context: Vec<Option<KeyPath>>,
}

impl VariablePaths {
    /// The variables of FROM. Each has its slot for its id.
    pub fn of(selection: &Selection) -> Self {
        let mut variables = VariablePaths::default();
        for (slot, (_, domain)) in selection.variables.iter().enumerate() {
            let path = KeyPath::of(domain, &variables);
            variables.slots.push(path.map(|path| path.bound_as(slot)));
        }
        variables
    }
}

impl KeyPath {
    /// The path of `expr`, if it is one.
    pub fn of(expr: &TypedExpr, variables: &VariablePaths) -> Option<KeyPath> {
        let at_row =
            |source: usize| KeyPath { source, steps: Vec::new(), function: None, element: None };
        let step = match &expr.op {
            Op::Column(source, column) if column.is_document() => return Some(at_row(*source)),
            Op::Column(source, column) => {
                return at_row(*source).then(PathStep::Field(column.field.name.clone()));
            }
            Op::Slot(slot) => return variables.slots.get(*slot)?.clone(),
            Op::Variable(position) => return variables.context.get(*position)?.clone(),
            Op::RowProperty(source, RowProperty::Metadata) => {
                return at_row(*source).then(PathStep::Metadata);
            }
            Op::RowProperty(source, property) => {
                let is_it = |body: Body| matches!(body, Body::RowProperty(it) if it == *property);
                let name = functions::all().find(|it| is_it(it.body))?.name.to_owned();
                let function = Some(IndexFunction { name, ..IndexFunction::default() });
                return Some(KeyPath { function, ..at_row(*source) });
            }
            Op::Call(function) if function.is_indexable => {
                let (first, rest) = expr.args.split_first()?;
                let arguments = rest.iter().map(|arg| arg.as_constant().map(Into::into));
                let call = IndexFunction {
                    spellings: Vec::new(),
                    name: function.name.to_owned(),
                    arguments: arguments.collect::<Option<_>>()?,
                };
                let path = KeyPath::of(first, variables).filter(|it| it.function.is_none())?;
                return path
                    .has_only_fields_left()
                    .then_some(KeyPath { function: Some(call), ..path });
            }
            Op::Field(name) => PathStep::Field(name.to_string()),
            Op::Filter { .. } | Op::Slice => PathStep::Elements,
            Op::Keys => PathStep::Keys,
            Op::Values | Op::ComputedField => PathStep::Values,
            _ => return None,
        };
        KeyPath::of(expr.args.first()?, variables)?.then(step)
    }

    pub fn then(mut self, step: PathStep) -> Option<KeyPath> {
        self.steps.push(step);
        self.function.is_none().then_some(self)
    }

    /// This path as that of a variable.
    pub fn bound_as(self, id: usize) -> KeyPath {
        KeyPath { element: Some(ElementVariable { id, depth: self.steps.len() }), ..self }
    }

    fn depth(&self) -> usize {
        self.element.map_or(0, |element| element.depth)
    }

    fn has_only_fields_left(&self) -> bool {
        !self.steps[self.depth()..].iter().any(PathStep::is_multi_key)
    }

    /// Whether the expression's value is exactly the value of `field` for a row.
    pub fn is(&self, field: &IndexField) -> bool {
        self.element.is_none()
            && !field.is_multi_key()
            && !field.is_spatial()
            && self.steps == field.path
            && self.function == field.function
    }

    /// Whether every atomic item that the expression yields for a row is among the row's values of
    /// `field`. A `[]` does not matter: field steps go through arrays, and a row has no array where
    /// an index expects none.
    pub fn is_covered_by(&self, field: &IndexField) -> bool {
        let (own, indexed) = (named_steps(&self.steps), named_steps(&field.path));
        self.function == field.function
            && (self.function.is_none() || self.steps == field.path)
            && own.clone().count() == indexed.clone().count()
            && own.zip(indexed).all(|pair| {
                matches!(pair, (PathStep::Field(_), PathStep::Values)) || pair.0 == pair.1
            })
    }

    /// Whether the path starts from a variable for an element that `field` goes through.
    pub fn shares_element_with(&self, field: &IndexField) -> bool {
        self.element.is_some() && field.path.starts_with(&self.steps[..self.depth()])
    }

    /// Whether each such element has just one value of `field`.
    pub fn is_pinned_in(&self, field: &IndexField) -> bool {
        self.shares_element_with(field)
            && !field.path[self.depth()..].iter().any(PathStep::is_multi_key)
    }

    /// Whether the expression yields at most one item from the rows that `field` admits.
    pub fn is_single_in(&self, field: &IndexField) -> bool {
        let depth = if self.shares_element_with(field) { self.depth() } else { 0 };
        !field.is_multi_key()
            || self.has_only_fields_left() && !field.path[depth..].contains(&PathStep::Elements)
    }

    /// The map key that this path names, where the index field `keys` has `keys()` and `field` has
    /// `values()`.
    pub fn name_for(&self, field: &IndexField, keys: &IndexField) -> Option<&str> {
        let (PathStep::Keys, map) = keys.path.split_last()? else { return None };
        let is_same_map = field.path.strip_prefix(map)?.first() == Some(&PathStep::Values);
        match named_steps(&self.steps).nth(named_steps(map).count())? {
            PathStep::Field(name) if is_same_map && keys.function.is_none() => Some(name),
            _ => None,
        }
    }
}

fn named_steps(steps: &[PathStep]) -> impl Iterator<Item = &PathStep> + Clone {
    steps.iter().filter(|step| **step != PathStep::Elements)
}

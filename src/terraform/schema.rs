//! The schemas of providers, as `terraform providers schema -json` prints them.
//!
//! The file of a large provider holds thousands, so each is taken apart only when it is first needed.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use foldhash::HashMap;

use crate::document::Document;
use crate::error::Result;
use crate::state::{Mode, Part, read_type};
use crate::value::{Text, Type, Value};

/// The one resource that needs no provider.
pub(super) const TERRAFORM_DATA: &str = "terraform_data";

/// The attributes and nested blocks of a resource, or of a block.
#[derive(Default)]
pub(super) struct Schema {
    pub fields: BTreeMap<Text, Field>,
}

pub(super) struct Field {
    pub content: FieldContent,
    pub is_required: bool,
    pub is_writable: bool,
    pub is_computed: bool,
    pub is_sensitive: bool,
    /// Whether none of it is an empty list, and not null.
    pub is_block: bool,
}

pub(super) enum FieldContent {
    Plain(Type),
    Nested(Nesting, Schema),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Nesting {
    Single,
    List,
    Set,
    Map,
}

type Found = Result<Option<Arc<Schema>>>;

#[derive(Default)]
pub(super) struct Schemas {
    documents: Vec<Document>,
    read: Mutex<HashMap<(Mode, Text), Found>>,
}

impl Schemas {
    /// These and those of `document`, which win.
    pub fn with(&self, document: &Document) -> Result<Self> {
        let root = Part::root(document);
        root.required("format_version", Part::text)?;
        let kinds = |provider: Part<'_>| {
            [Mode::Managed, Mode::Data]
                .into_iter()
                .try_for_each(|mode| provider.optional(section(mode), Part::map).map(drop))
        };
        root.optional("provider_schemas", |providers| providers.entries(kinds))?;
        if root.get("provider_schemas").is_none() && root.view.entries().count() > 1 {
            return Err(root.error("expected the output of `terraform providers schema -json`"));
        }
        Ok(Self {
            documents: [document].into_iter().chain(&self.documents).cloned().collect(),
            read: Mutex::default(),
        })
    }

    pub fn of(&self, mode: Mode, ty: Text) -> Found {
        static DATA: LazyLock<Arc<Schema>> = LazyLock::new(|| Arc::new(terraform_data()));
        if mode == Mode::Managed && ty == TERRAFORM_DATA {
            return Ok(Some(DATA.clone()));
        } else if self.documents.is_empty() {
            return Ok(None);
        }
        let mut read = self.read.lock().unwrap_or_else(PoisonError::into_inner);
        let find = |(mode, ty): &(Mode, Text)| {
            let files = self
                .documents
                .iter()
                .filter_map(|document| Part::root(document).get("provider_schemas"));
            let mut providers =
                files.flat_map(|all| all.view.entries().map(move |(_, it)| all.with_view(it)));
            let found = providers.find_map(|provider| provider.get(section(*mode))?.get(ty));
            found.map(|schema| schema.required("block", block).map(Arc::new)).transpose()
        };
        read.entry((mode, ty)).or_insert_with_key(find).clone()
    }
}

fn section(mode: Mode) -> &'static str {
    if mode == Mode::Data { "data_source_schemas" } else { "resource_schemas" }
}

fn terraform_data() -> Schema {
    let computed = |ty| Field {
        is_writable: false,
        is_computed: true,
        ..Field::optional(FieldContent::Plain(ty))
    };
    let any = || Field::optional(FieldContent::Plain(Type::Dynamic));
    let fields = [
        ("id", computed(Type::String)),
        ("input", any()),
        ("output", computed(Type::Dynamic)),
        ("triggers_replace", any()),
    ];
    Schema { fields: fields.into_iter().map(|(name, field)| (name.into(), field)).collect() }
}

fn block(part: Part<'_>) -> Result<Schema> {
    let attributes = part.optional("attributes", |all| all.entries(attribute))?;
    let blocks = part.optional("block_types", |all| all.entries(nested_block))?;
    Ok(Schema { fields: attributes.into_iter().chain(blocks).flatten().collect() })
}

fn attribute(part: Part<'_>) -> Result<Field> {
    let nested =
        part.optional("nested_type", |it| Ok(FieldContent::Nested(nesting(it)?, block(it)?)))?;
    let content =
        nested.map_or_else(|| part.required("type", read_type).map(FieldContent::of_type), Ok)?;
    let is = |flag| part.get(flag).and_then(Part::scalar) == Some(&true.into());
    let (is_required, is_computed) = (is("required"), is("computed"));
    Ok(Field {
        content,
        is_required,
        is_writable: is_required || is("optional") || !is_computed,
        is_computed,
        is_sensitive: is("sensitive"),
        is_block: false,
    })
}

fn nested_block(part: Part<'_>) -> Result<Field> {
    let content =
        FieldContent::Nested(nesting(part)?, part.optional("block", block)?.unwrap_or_default());
    let is_required =
        part.get("min_items").and_then(Part::scalar).is_some_and(|it| *it != Value::from(0));
    Ok(Field { is_required, is_block: true, ..Field::optional(content) })
}

fn nesting(part: Part<'_>) -> Result<Nesting> {
    part.required("nesting_mode", |mode| match mode.text()?.as_str() {
        "single" | "group" => Ok(Nesting::Single),
        "list" => Ok(Nesting::List),
        "set" => Ok(Nesting::Set),
        "map" => Ok(Nesting::Map),
        _ => Err(mode.error("expected `single`, `group`, `list`, `set` or `map`")),
    })
}

impl Field {
    fn optional(content: FieldContent) -> Self {
        Self {
            content,
            is_required: false,
            is_writable: true,
            is_computed: false,
            is_sensitive: false,
            is_block: false,
        }
    }
}

impl FieldContent {
    /// A list or a set of objects may be written as blocks.
    fn of_type(ty: Type) -> Self {
        let nesting = match ty {
            Type::List(_) => Nesting::List,
            Type::Set(_) => Nesting::Set,
            _ => return Self::Plain(ty),
        };
        let Some(attributes) = ty.element().and_then(Type::attributes) else {
            return Self::Plain(ty);
        };
        let fields = attributes
            .iter()
            .map(|(name, ty)| (name.clone(), Field::optional(Self::of_type(ty.clone()))));
        Self::Nested(nesting, Schema { fields: fields.collect() })
    }

    pub fn ty(&self) -> Type {
        let (nesting, schema) = match self {
            Self::Plain(ty) => return ty.clone(),
            Self::Nested(nesting, schema) => (nesting, schema),
        };
        let object = Type::object(
            schema.fields.iter().map(|(name, field)| (name.clone(), field.content.ty())),
        );
        match nesting {
            Nesting::Single => object,
            Nesting::List => Type::list(object),
            Nesting::Set => Type::set(object),
            Nesting::Map => Type::map(object),
        }
    }
}

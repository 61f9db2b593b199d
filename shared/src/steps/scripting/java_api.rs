//! The Java classes and members that scripts can use, from `java_api.txt`.
//!
//! `requirements` checks a script's text against this table before a run, and the engine checks each call against it.

use std::sync::LazyLock;

use serde::Serialize;

const TABLE: &str = include_str!("java_api.txt");

pub struct JavaClass {
    /// Qualified, unless it is a type that scripts cannot name.
    pub name: &'static str,
    pub members: Vec<Member>,
    /// It is one of Kettle's objects, which the JVM has no other version of.
    pub is_kettle_object: bool,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    /// `new` for the constructor.
    pub name: &'static str,
    pub is_static: bool,
    /// The numbers of arguments that it takes; empty for a constant.
    pub arities: Vec<usize>,
    /// It also takes any larger number of arguments.
    pub is_variadic: bool,
    /// The simple name of the result's class; empty if that is not one of the table.
    #[serde(skip)]
    result_name: &'static str,
}

static CLASSES: LazyLock<Vec<JavaClass>> = LazyLock::new(|| {
    let mut classes = Vec::<JavaClass>::new();
    for line in TABLE.lines().filter(|line| !line.starts_with('#')) {
        if let Some(heading) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
            let (name, base_name) = heading.split_once(" < ").unwrap_or((heading, ""));
            let base = classes.iter().find(|class| class.name == base_name);
            let inherited = base.into_iter().flat_map(|base| &base.members).filter(|member| member.name != "new");
            let members = inherited.cloned().collect();
            let is_kettle_object = name == "ValueMeta" || classes.last().is_some_and(|class| class.is_kettle_object);
            classes.push(JavaClass { name, members, is_kettle_object });
        } else if let Some(class) = classes.last_mut() {
            class.members.extend(line.split_whitespace().map(Member::parse));
        }
    }
    classes
});

pub fn list_classes() -> &'static [JavaClass] {
    &CLASSES
}

pub fn find_class(name: &str) -> Option<&'static JavaClass> {
    CLASSES.iter().find(|class| class.name == name)
}

impl JavaClass {
    /// The members called `name`. An instance also has the static members of its class.
    pub fn find_members(&self, name: &str, is_static: bool) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(move |member| member.name == name && (member.is_static || !is_static))
    }
}

impl Member {
    fn parse(entry: &'static str) -> Self {
        let (signature, result_name) = entry.split_once('>').unwrap_or((entry, ""));
        let (name, arities) = signature.split_once('/').unwrap_or((signature, ""));
        Self {
            name: name.trim_start_matches('.'),
            is_static: name.starts_with('.') || name == "new",
            arities: arities.trim_end_matches('+').split(',').filter_map(|arity| arity.parse().ok()).collect(),
            is_variadic: arities.ends_with('+'),
            result_name,
        }
    }

    pub fn accepts_arguments(&self, argument_count: usize) -> bool {
        self.arities.iter().any(|arity| *arity == argument_count || self.is_variadic && *arity < argument_count)
    }

    pub fn find_result_class(&self) -> Option<&'static JavaClass> {
        CLASSES.iter().find(|class| class.name.rsplit('.').next() == Some(self.result_name))
    }
}

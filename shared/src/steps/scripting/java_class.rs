//! The declaration of User defined Java class.

use super::java_imports::list_library_imports;
use super::tokens::Tokens;
use crate::steps::prelude::*;

/// The compiler of the step's classes.
pub const JANINO_CLASS: &str = "org.codehaus.janino.ClassBodyEvaluator";
/// A class that Janino 2 lacks. A JDK can substitute for Janino 3.
pub const JANINO_3_CLASS: &str = "org.codehaus.janino.Java$EnumDeclaration";
/// The type of the files of `KettleVFS`.
const FILE_OBJECT_CLASS: &str = "org.apache.commons.vfs2.FileObject";
/// The language of [`Class::source`].
pub const CLASS_LANGUAGE: &str = "java-class";

/// Runs a class written in Java, which reads rows with `getRow` and writes them with `putRow`. It needs a Java runtime
/// and Janino.
#[derive(Clone, Debug, Step)]
#[step(id = "UserDefinedJavaClass", name = "User defined Java class", name_zh = "Java 代码")]
#[step(family = Scripting, icon = LuCoffee, input = Optional, error_hop)]
pub struct UserDefinedJavaClass {
    /// The step's main class and its helper classes.
    #[setting(xml = "definitions/definition")]
    pub classes: Vec<Class>,
    /// The fields that the code adds.
    #[setting(xml = "fields/field")]
    pub fields: Vec<AddedField>,
    /// The output has only the added fields.
    #[setting(xml = "clear_result_fields", absent = true, unknown = true, new = false)]
    pub drop_input_fields: bool,
    /// The steps that the code reads by tag, with `findInfoRowSet`.
    #[setting(xml = "info_steps/info_step", label = "Info steps")]
    pub sources: Vec<TaggedSource>,
    /// The steps that the code writes to by tag, with `findTargetRowSet`.
    #[setting(xml = "target_steps/target_step", label = "Target steps")]
    pub targets: Vec<TaggedTarget>,
    /// The values that the code reads by tag, with `getParameter`.
    #[setting(xml = "usage_parameters/usage_parameter")]
    pub parameters: Vec<TaggedValue>,
}

#[derive(Clone, Debug, Settings)]
pub struct Class {
    /// The name of the class.
    #[setting(xml = "class_name", new = "Processor")]
    pub name: String,
    /// Whether this is the class that processes the rows.
    #[setting(xml = "class_type")]
    pub role: ClassRole,
    /// The imports, fields and methods of the class, without a class declaration around them.
    #[setting(xml = "class_source", language = "java-class", variables = false)]
    #[setting(new = "public boolean processRow(StepMetaInterface smi, StepDataInterface sdi) throws KettleException {
  Object[] row = getRow();
  if (row == null) {
    setOutputDone();
    return false;
  }
  row = createOutputRow(row, data.outputRowMeta.size());
  putRow(data.outputRowMeta, row);
  return true;
}
")]
    pub source: Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Choice)]
pub enum ClassRole {
    #[choice(code = "TRANSFORM_CLASS")]
    Step,
    #[choice(code = "NORMAL_CLASS")]
    Other,
}

#[derive(Clone, Debug, Settings)]
pub struct AddedField {
    /// The name of the field.
    #[setting(xml = "field_name")]
    pub name: NewField,
    /// The type of the field.
    #[setting(xml = "field_type", label = "Type")]
    pub kind: ValueType,
    /// The length of the field.
    #[setting(xml = "field_length", absent = -1)]
    pub length: i32,
    /// The precision of the field.
    #[setting(xml = "field_precision", absent = -1)]
    pub precision: i32,
}

#[derive(Clone, Debug, Settings)]
pub struct StepTag {
    /// The tag by which the code refers to this item.
    #[setting(xml = "step_tag")]
    pub tag: String,
    /// A description, which has no effect on the run.
    #[setting(xml = "step_description")]
    pub description: String,
}

#[derive(Clone, Debug, Settings)]
pub struct TaggedSource {
    /// The step to read.
    #[setting(xml = "step_name")]
    pub step: SourceStep,
    pub tagged: StepTag,
}

#[derive(Clone, Debug, Settings)]
pub struct TaggedTarget {
    /// The step to write to.
    #[setting(xml = "step_name")]
    pub step: TargetStep,
    pub tagged: StepTag,
}

#[derive(Clone, Debug, Settings)]
pub struct TaggedValue {
    /// The tag by which the code refers to this item.
    #[setting(xml = "parameter_tag")]
    pub tag: String,
    /// The value of the parameter.
    #[setting(xml = "parameter_value")]
    pub value: Templated,
    /// A description, which has no effect on the run.
    #[setting(xml = "parameter_description")]
    pub description: String,
}

impl UserDefinedJavaClass {
    pub fn has_transform_class(&self) -> bool {
        self.classes.iter().any(|class| class.role == ClassRole::Step)
    }

    pub fn iter_added_fields(&self) -> impl Iterator<Item = Field> {
        self.fields.iter().map(|spec| Field::new(&spec.name, spec.kind).with_size(spec.length, spec.precision))
    }
}

impl StepLogic for UserDefinedJavaClass {
    fn derive_fields(&self, row: &mut Fields, cx: &mut FieldContext<'_>) {
        if self.drop_input_fields {
            cx.clear_fields(row);
        }
        row.extend(self.iter_added_fields());
        // Such code builds the fields of its rows at run time.
        let methods = ["addValueMeta", "addRowMeta", "mergeRowMeta", "setValueMeta", "setName"];
        if self.classes.iter().any(|class| methods.iter().any(|method| class.source.contains(method))) {
            cx.mark_incomplete();
        }
    }

    fn list_java_classes(&self) -> Vec<String> {
        let imports = self.classes.iter().flat_map(|class| list_library_imports(&class.source));
        let used_classes = imports.filter(|import| import.is_used).map(|import| import.class_name);
        let mut class_names: Vec<_> = [JANINO_CLASS.to_owned()].into_iter().chain(used_classes).collect();
        if class_names.iter().any(|name| name.ends_with(".KettleVFS")) {
            class_names.push(FILE_OBJECT_CLASS.to_owned());
        }
        if self.classes.iter().any(|class| needs_janino_3(&class.source)) {
            class_names.push(JANINO_3_CLASS.to_owned());
        }
        class_names
    }
}

/// Whether `source` has a for-each loop, an enum or a try-with-resources statement.
fn needs_janino_3(source: &str) -> bool {
    let tokens = Tokens::new(source);
    (0..tokens.len()).any(|index| match (tokens.get_text(index), tokens.get_text(index + 1)) {
        ("for", "(") => tokens.list_children(index + 1).all(|child_index| tokens.get_text(child_index) != ";"),
        ("enum", _) => matches!(tokens.get_text(index + 2), "{" | "implements"),
        ("try", "(") => true,
        _ => false,
    })
}

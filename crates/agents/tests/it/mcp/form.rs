use super::*;

fn submit(form: &ToolForm, variant: usize, values: Value) -> Result<Value, String> {
    let input = ToolFormInput::Fields { variant, values: serde_json::from_value(values).unwrap() };
    form.arguments(&input).map(Value::from).map_err(|error| error.to_string())
}

fn search_form() -> ToolForm {
    ToolForm::new(
        &json!({"type": "object", "required": ["query"], "$defs": {"Order": {"enum": ["new", 1]}}, "properties": {
            "query": {"type": "string"},
            "include": {"type": "array", "items": {"type": "string"}},
            "limit": {"anyOf": [{"type": "integer"}, {"type": "null"}], "default": 10},
            "budget": {"type": ["number", "null"]},
            "exact": {"type": "boolean"},
            "order": {"$ref": "#/$defs/Order"},
        }}),
    )
}

#[test]
fn fields_have_their_kind_default_and_choices() {
    let fields = search_form().variants.remove(0).fields;
    let kinds = Vec::from_iter(fields.iter().map(|field| field.kind));
    assert_eq!(json!(kinds), json!(["text", "json", "integer", "number", "boolean", "choice"]));
    assert_eq!(json!([fields[0].required, fields[2].default, fields[5].choices]), json!([true, 10, ["new", 1]]));
}

#[test]
fn untouched_optional_fields_are_absent_and_typed_ones_keep_their_type() {
    let form = search_form();
    assert_eq!(submit(&form, 0, json!({"query": "007", "budget": " "})), Ok(json!({"query": "007"})));
    let typed = json!({"query": "", "include": "[]", "limit": "0", "budget": "1.5", "exact": "false", "order": "1"});
    let expected = json!({"query": "", "include": [], "limit": 0, "budget": 1.5, "exact": false, "order": 1});
    assert_eq!(submit(&form, 0, typed), Ok(expected));
}

#[test]
fn a_mistake_names_its_field() {
    assert_eq!(submit(&search_form(), 0, json!({})), Err("query is required".into()));
    for (field, typed) in [("limit", "1.5"), ("budget", "1,5"), ("exact", "yes"), ("order", "old"), ("include", "[")] {
        assert!(submit(&search_form(), 0, json!({"query": "q", field: typed})).unwrap_err().starts_with(field));
    }
}

#[test]
fn alternatives_at_the_root_are_variants() {
    let form = ToolForm::new(&json!({
        "properties": {"text": {"type": "string"}},
        "anyOf": [
            {"title": "Email", "properties": {"email": {"type": "string"}}, "required": ["email"]},
            {"$ref": "#/$defs/Sms"},
        ],
        "$defs": {"Sms": {"properties": {"via": {"const": "sms"}, "phone": {"type": "string"}}, "required": ["via"]}},
    }));
    assert_eq!(Vec::from_iter(form.variants.iter().map(|variant| &variant.title)), ["Email", "sms"]);
    let typed = json!({"text": "hi", "phone": "021", "email": "left over"});
    assert_eq!(submit(&form, 1, typed), Ok(json!({"text": "hi", "via": "sms", "phone": "021"})));
}

#[test]
fn anything_else_is_typed_as_json() {
    for schema in [
        json!({"type": "object"}),
        json!({"allOf": [{"properties": {"a": {}}}]}),
        json!({"oneOf": [{"properties": {"a": {}}}, {"type": "string"}]}),
        json!({"$ref": "#"}),
        json!(true),
    ] {
        let form = ToolForm::new(&schema);
        assert!(form.variants.is_empty(), "{schema}");
        assert_eq!(form.arguments(&ToolFormInput::Json { text: "{\"a\": 1}".into() }).unwrap()["a"], 1);
        assert!(form.arguments(&ToolFormInput::Json { text: "[1]".into() }).is_err());
    }
}

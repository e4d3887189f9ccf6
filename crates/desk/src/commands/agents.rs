use studio::identity::AgentIdentity;
use studio::project::{AgentCheck, AgentTemplate, FileSource, ProjectOverview, ToolRule, TrustItem};

commands! { |_, studio|
    project() -> ProjectOverview => studio.project_overview().await;
    agent_source(name: String) -> FileSource => studio.agent_source(&name);
    check_agent(text: String) -> AgentCheck => Ok(studio.check_agent(&text));
    save_agent(name: String, text: String, revision: Option<String>) -> FileSource =>
        studio.save_agent(&name, &text, revision.as_deref()).await;
    agent_templates() -> Vec<AgentTemplate> => Ok(studio.agent_templates());
    add_agent_from_template(name: String, template: String) -> FileSource =>
        studio.add_agent_from_template(&name, &template).await;
    delete_agent(name: String) -> () => studio.delete_agent(&name);
    make_agent_identity(name: String) -> Option<AgentIdentity> => studio.make_agent_identity(&name).await;

    mark_tool(id: String, rule: Option<ToolRule>) -> () => studio.mark_tool(&id, rule).await;
    trust_items() -> Vec<TrustItem> => studio.trust_items().await;
    trust_project(digests: Vec<String>) -> Vec<TrustItem> => studio.trust_project(Some(digests)).await;
}

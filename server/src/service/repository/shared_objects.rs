//! Connections, slave servers, and partition and cluster schemas. They are global, and Kettle exports all of them with
//! every object.

use anyhow::Result;
use samovar_shared::connection::PORT;
use samovar_shared::document::Kind;
use samovar_shared::xml::join_path;

use super::node::Node;
use super::tables::{RowIndex, TableReader, get_group, look_up_text};

pub struct SharedObjects {
    pub connection_rows: RowIndex,
    connections: Vec<Node>,
    slave_servers: Vec<Node>,
    partition_schemas: Vec<Node>,
    cluster_schemas: Vec<Node>,
}

impl SharedObjects {
    pub async fn read(reader: &TableReader<'_>) -> Result<Self> {
        let connection_rows = reader.read_index("R_DATABASE").await?;
        let slave_rows = reader.read_index("R_SLAVE").await?;
        let slave_columns = "name hostname=host_name port webAppName=web_app_name username password \
            proxy_hostname=proxy_host_name proxy_port non_proxy_hosts master?";
        Ok(Self {
            connections: read_connections(reader, &connection_rows).await?,
            connection_rows,
            slave_servers: slave_rows.values().map(|row| Node::from_columns(row, slave_columns)).collect(),
            partition_schemas: read_partition_schemas(reader).await?,
            cluster_schemas: read_cluster_schemas(reader, &slave_rows).await?,
        })
    }

    pub fn add_to_root(&self, root: &mut Node, kind: Kind) {
        let mut add_all = |path: &str, nodes: &[Node]| nodes.iter().for_each(|node| _ = root.push(path, node.clone()));
        add_all("connection", &self.connections);
        add_all(&join_path(kind.info_path(), "slaveservers/slaveserver"), &self.slave_servers);
        if kind == Kind::Transformation {
            add_all("info/partitionschemas/partitionschema", &self.partition_schemas);
            add_all("info/clusterschemas/clusterschema", &self.cluster_schemas);
        }
    }
}

async fn read_connections(reader: &TableReader<'_>, rows: &RowIndex) -> Result<Vec<Node>> {
    let types = reader.read_index("R_DATABASE_TYPE").await?;
    let access_types = reader.read_index("R_DATABASE_CONTYPE").await?;
    let attributes = reader.read_groups("R_DATABASE_ATTRIBUTE", "id_database").await?;
    let mut connections = Vec::new();
    for (id, row) in rows {
        let connection = connections.push_mut(Node::from_columns(row, "name server=host_name"));
        connection
            .set("type", look_up_text(&types, row.get_integer("id_database_type"), "code"))
            .set("access", look_up_text(&access_types, row.get_integer("id_database_contype"), "code"))
            .copy_columns(row, "database=database_name port# username password servername")
            .copy_columns(row, "data_tablespace=data_tbs index_tablespace=index_tbs");
        let mut attributes: Vec<_> = get_group(&attributes, *id).iter().collect();
        attributes.sort_by_key(|attribute| attribute.get_text("code"));
        for attribute in attributes {
            let value = attribute.get_text("value_str");
            // The column is a number, so only this attribute can hold a variable.
            if attribute.get_text("code") == PORT {
                connection.set("port", value);
            }
            if !value.is_empty() {
                connection.push("attributes/attribute", Node::from_columns(attribute, "code attribute=value_str"));
            }
        }
    }
    Ok(connections)
}

async fn read_partition_schemas(reader: &TableReader<'_>) -> Result<Vec<Node>> {
    let partitions = reader.read_groups("R_PARTITION", "id_partition_schema").await?;
    let mut schemas = Vec::new();
    for (id, row) in reader.read_index("R_PARTITION_SCHEMA").await? {
        let schema =
            schemas.push_mut(Node::from_columns(&row, "name dynamic=dynamic_definition? partitions_per_slave"));
        for partition in get_group(&partitions, id) {
            schema.push("partition", Node::from_columns(partition, "id=partition_id"));
        }
    }
    Ok(schemas)
}

async fn read_cluster_schemas(reader: &TableReader<'_>, slave_rows: &RowIndex) -> Result<Vec<Node>> {
    let members = reader.read_groups("R_CLUSTER_SLAVE", "id_cluster").await?;
    let columns =
        "name base_port sockets_buffer_size sockets_flush_interval sockets_compressed? dynamic=dynamic_cluster?";
    let mut schemas = Vec::new();
    for (id, row) in reader.read_index("R_CLUSTER").await? {
        let schema = schemas.push_mut(Node::from_columns(&row, columns));
        for (index, member) in get_group(&members, id).iter().enumerate() {
            let name = look_up_text(slave_rows, member.get_integer("id_slave"), "name");
            schema.set(&format!("slaveservers/name[{index}]"), name);
        }
    }
    Ok(schemas)
}

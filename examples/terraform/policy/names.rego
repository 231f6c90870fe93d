package main

deny contains message if {
	some resource in input.resource_changes
	resource.type == "aws_subnet"
	not resource.change.after.tags.Name
	message := sprintf("%s:%d: %s has no name", [resource.range.file, resource.range.line, resource.address])
}

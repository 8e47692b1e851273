mod systems;
mod terms;

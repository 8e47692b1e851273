mod completion;
mod fixture;
mod information;
mod navigation;
mod rename;
mod robustness;

//! One evaluation of a module. Each value is a job on a worklist, made when it is first read.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;

use super::constraint::Constraint;
use super::content::Argument;
use super::declarations::{Item, ItemKind};
use super::graph::{Graph, SiteId};
use super::sandbox::Sandbox;
use crate::eval::SharedPart;
use crate::state::{InstanceKey, KeyedNames};

use super::load::{Folder, Folders, Target};
use super::overrides::{ModuleOverrides, with_secret_keys_unnamed};
use crate::error::{Diagnostic, Error, ErrorKind, Propagation, Result, Severity};
use crate::eval::{Budget, JobId, Jobs, Worklist};
use crate::source::Location;

use crate::value::{Path, PathStep, Text, Value};

/// What keeping track of one job counts for in the byte budget, beside its address.
pub(super) const JOB_BYTES: u64 = 128;
/// What one error counts for, with its notes. One mistake can repeat in every instance.
const DIAGNOSTIC_BYTES: u64 = 4096;

type SharedParts = Rc<[SharedPart]>;

pub(super) struct Session<'a> {
    pub folders: &'a Folders,
    pub overrides: &'a ModuleOverrides<'a>,
    pub sandbox: &'a Sandbox,
    pub budget: &'a Budget<'a>,
    pub root: Rc<Frame<'a>>,
    /// The types of variables, by the address in memory of each declaration.
    pub constraints: RefCell<foldhash::HashMap<usize, Rc<Constraint>>>,
    /// The value that each variable was last given, and what it became, by the same address.
    pub conformed: RefCell<foldhash::HashMap<usize, (Value, Value)>>,
    /// By the addresses in memory of a frame and of the code.
    pub shared: RefCell<foldhash::HashMap<(usize, usize), SharedParts>>,
    /// The item whose value is being computed.
    pub reader: Cell<Option<(SiteId, &'a Item)>>,
    pub graph: Graph<'a>,
    /// Whether any code has read a list that `dynamic` blocks left empty.
    pub has_met_empty_blocks: Cell<bool>,
    pub worklist: Worklist<'a>,
    /// Whether what fails is unknown, with its errors noted in `diagnostics`.
    pub keeps_going: bool,
    /// Whether code is checked for all inputs. It then keeps going too.
    pub is_checking: bool,
    /// Whether a failure inside an installed module only leaves its outputs unknown.
    pub spares_installed: bool,
    pub diagnostics: RefCell<Diagnostics>,
    /// The errors that the running job has gone past.
    pub passed: RefCell<Vec<Error>>,
    /// For a listing, where the nested blocks and their attributes are written.
    pub ranges: RefCell<BTreeMap<Path, Location>>,
    pub state_reads: RefCell<StateReads<'a>>,
    /// The identity of each list in the state, once one is looked for.
    pub stored_lists: OnceCell<foldhash::HashSet<usize>>,
    jobs: RefCell<Vec<Job<'a>>>,
    numbers: RefCell<foldhash::HashMap<Identity, JobId>>,
    frames: RefCell<foldhash::HashMap<Identity, Rc<Frame<'a>>>>,
}

/// The attributes that were read from the state of another instance, each with its first reader.
#[derive(Default)]
pub(super) struct StateReads<'a> {
    pub seen: foldhash::HashSet<Path>,
    pub unchecked: Vec<(Instance<'a>, Path, Location)>,
}

/// Errors and warnings, once each.
#[derive(Default)]
pub(super) struct Diagnostics {
    pub list: Vec<Diagnostic>,
    seen: foldhash::HashSet<(String, Option<String>, bool)>,
}

impl Diagnostics {
    /// One mistake may repeat in every instance, so only its first counts.
    pub fn extend(&mut self, new: impl IntoIterator<Item = Diagnostic>) {
        let is_new = |it: &Diagnostic| {
            self.seen.insert((
                it.message(),
                it.location().map(ToString::to_string),
                it.severity() == Severity::Error,
            ))
        };
        self.list.extend(new.into_iter().filter(is_new));
    }
}

/// One instance of a module: the root, or one that a call makes.
pub(super) struct Frame<'a> {
    pub folder: &'a Folder,
    /// Empty for the root, and else like `module.a[0].module.b`.
    pub address: Path,
    /// From the root module's folder, as `path.module` gives it.
    pub relative_path: PathBuf,
    pub caller: Option<Instance<'a>>,
    pub depth: usize,
    pub site: SiteId,
    /// Whether the number of its instances, or of those of a module around it, is unknown.
    pub is_uncertain: bool,
    /// Whether it, or a module around it, was installed from elsewhere.
    pub is_installed: bool,
}

/// An item in one instance of its module.
#[derive(Clone)]
pub(super) struct Declared<'a> {
    pub frame: Rc<Frame<'a>>,
    pub item: &'a Item,
}

/// One instance of a resource or module call.
#[derive(Clone)]
pub(super) struct Instance<'a> {
    pub of: Declared<'a>,
    /// The value of its [`Job::Expansion`].
    pub expansion: Value,
    pub position: usize,
}

#[derive(Clone)]
pub(super) enum Job<'a> {
    /// All of an item, with every instance.
    Whole(Declared<'a>),
    /// A resource or call with every instance, each with only this attribute, or with none.
    Column(Declared<'a>, Option<Text>),
    /// The `count` as a number, the `for_each` as a map, null for one instance, `false` for one
    /// that is not enabled, or an unknown.
    Expansion(Declared<'a>),
    Instance(Instance<'a>),
    Argument(Instance<'a>, &'a (Text, Argument)),
    /// Whether the instance differs from its state.
    Changes(Instance<'a>),
}

/// The kind of a job, the addresses in memory of its frame and its subject, its position, and its attribute.
type Identity = (u8, usize, usize, usize, Option<Text>);

impl<'a> Declared<'a> {
    /// The instance of the module whose code refers to it: for an output, the caller's.
    fn reader(&self) -> &Frame<'a> {
        let call = self.frame.caller.as_ref().filter(|_| self.item.kind == ItemKind::Output);
        call.map_or(&self.frame, |call| &call.of.frame)
    }

    /// As the root module would refer to it.
    pub fn address(&self) -> Path {
        let is_result = self.item.kind == ItemKind::Output && self.frame.caller.is_some();
        self.frame
            .address
            .iter()
            .chain(self.item.address.iter().skip(is_result.into()))
            .cloned()
            .collect()
    }
}

impl Instance<'_> {
    pub fn key(&self) -> Option<PathStep> {
        match &self.expansion {
            Value::Number(_) => Some(self.position.into()),
            Value::Mapping(entries) => {
                (**entries).get(self.position).map(|(key, _)| key.clone().into())
            }
            _ => None,
        }
    }

    /// Whether it stands for an unknown number of instances, perhaps none.
    pub fn is_uncertain(&self) -> bool {
        self.expansion.is_unknown() || self.of.frame.is_uncertain
    }

    pub fn keyed_names(&self) -> KeyedNames {
        let mut names =
            self.of.frame.caller.as_ref().map(Instance::keyed_names).unwrap_or_default();
        names
            .extend(self.of.item.address.iter().filter_map(PathStep::key).map(|name| (name, None)));
        names
            .last_mut()
            .into_iter()
            .for_each(|last| last.1 = self.key().and_then(InstanceKey::of_step));
        names
    }

    pub fn address(&self) -> Path {
        let mut address = self.of.address();
        self.key().into_iter().for_each(|key| address.push(key));
        address
    }
}

impl<'a> Job<'a> {
    fn identity(&self) -> Identity {
        fn identity<T>(kind: u8, of: &Declared<'_>, subject: &T, position: usize) -> Identity {
            (kind, Rc::as_ptr(&of.frame).addr(), std::ptr::from_ref(subject).addr(), position, None)
        }
        match self {
            Self::Whole(of) => identity(1, of, of.item, 0),
            Self::Column(of, name) => {
                let (kind, frame, item, position, _) = identity(5, of, of.item, 0);
                (kind, frame, item, position, name.clone())
            }
            Self::Expansion(of) => identity(2, of, of.item, 0),
            Self::Changes(Instance { of, position, .. }) => identity(6, of, of.item, *position),
            Self::Instance(Instance { of, position, .. }) => identity(3, of, of.item, *position),
            Self::Argument(Instance { of, position, .. }, entry) => {
                identity(4, of, *entry, *position)
            }
        }
    }

    fn site(&self) -> (&Declared<'a>, Path, &Location) {
        match self {
            Self::Whole(of) | Self::Column(of, _) | Self::Expansion(of) => {
                (of, of.address(), &of.item.location)
            }
            Self::Instance(instance) | Self::Changes(instance) => {
                (&instance.of, instance.address(), &instance.of.item.location)
            }
            Self::Argument(instance, (name, argument)) => {
                (&instance.of, instance.address().join(name.clone()), &argument.location)
            }
        }
    }
}

impl<'a> Session<'a> {
    pub fn new(
        folders: &'a Folders,
        overrides: &'a ModuleOverrides<'a>,
        sandbox: &'a Sandbox,
        budget: &'a Budget<'a>,
    ) -> Self {
        let (folder, address, relative_path) = (&folders.root, Path::default(), ".".into());
        Self {
            folders,
            overrides,
            sandbox,
            budget,
            root: Rc::new(Frame {
                folder,
                address,
                relative_path,
                caller: None,
                depth: 0,
                site: SiteId::default(),
                is_uncertain: false,
                is_installed: false,
            }),
            constraints: RefCell::default(),
            conformed: RefCell::default(),
            shared: RefCell::default(),
            reader: Cell::default(),
            graph: Graph::new(folders, budget),
            has_met_empty_blocks: Cell::default(),
            worklist: Worklist::new(budget),
            keeps_going: sandbox.scope.host().is_checking,
            is_checking: sandbox.scope.host().is_checking,
            spares_installed: true,
            diagnostics: RefCell::default(),
            passed: RefCell::default(),
            ranges: RefCell::default(),
            state_reads: RefCell::default(),
            stored_lists: OnceCell::new(),
            jobs: RefCell::default(),
            numbers: RefCell::default(),
            frames: RefCell::default(),
        }
    }

    fn number(&self, job: Job<'a>) -> Result<JobId> {
        let mut numbers = self.numbers.borrow_mut();
        if let Some(number) = numbers.get(&job.identity()) {
            return Ok(*number);
        }
        self.budget.spend_bytes(JOB_BYTES)?;
        let mut jobs = self.jobs.borrow_mut();
        numbers.insert(job.identity(), jobs.len());
        jobs.push(job);
        Ok(jobs.len() - 1)
    }

    /// Runs `work`, which reads jobs but is none, with all that it reads computed.
    pub fn drive<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        let with_passed = || match (work(), self.passed.take().into_iter().reduce(Error::and)) {
            (Err(error), Some(passed)) if error.propagation() < Propagation::Fatal => {
                Err(passed.and(error))
            }
            (Ok(_), Some(passed)) => Err(passed),
            (outcome, _) => outcome,
        };
        self.worklist.drive(self, with_passed).map_err(|error| self.worklist.explained(error))
    }

    /// What `work` gives, or `None` with its error [reported](Session::report). Only a limit is an error.
    pub fn attempt<T>(
        &self,
        is_uncertain: bool,
        work: impl FnMut() -> Result<T>,
    ) -> Result<Option<T>> {
        match self.drive(work) {
            Err(error) if self.budget.is_spent() => Err(error),
            outcome => Ok(outcome.map_err(|error| self.report(error, is_uncertain)).ok()),
        }
    }

    /// The same for the value of a job, which is unknown if it fails.
    pub fn value(&self, is_uncertain: bool, job: Job<'a>) -> Result<Value> {
        Ok(self.attempt(is_uncertain, || self.read(job.clone()))?.unwrap_or_else(Value::unknown))
    }

    /// Computes items of the root module. All their errors come at once.
    pub fn values_of(&self, items: &[&'a Item]) -> Result<Vec<Value>> {
        self.drive(|| {
            self.gather(
                items
                    .iter()
                    .map(|item| self.read(Job::Whole(Declared { frame: self.root.clone(), item }))),
            )
        })
    }

    /// The value of one job, for another that is running.
    pub fn read(&self, job: Job<'a>) -> Result<Value> {
        self.budget.spend_steps(1)?;
        self.worklist.read(self, self.number(job)?)
    }

    /// Takes every outcome before giving up, so that one suspension asks for all that is missing.
    pub fn gather<T>(&self, outcomes: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let (mut values, mut failures) = (Vec::new(), None);
        for outcome in outcomes {
            match outcome {
                Ok(value) => values.push(value),
                Err(error) if self.budget.is_spent() => return Err(error),
                Err(error) => error.add_to(&mut failures),
            }
        }
        failures.map_or(Ok(values), Err)
    }

    /// The instance of the module in `folder` that `call` makes.
    pub fn frame(
        &self,
        call: &Instance<'a>,
        folder: &'a Folder,
        target: &Target,
    ) -> Result<Rc<Frame<'a>>> {
        let identity = Job::Instance(call.clone()).identity();
        if let Some(frame) = self.frames.borrow().get(&identity) {
            return Ok(frame.clone());
        }
        let (outer, address) = (&call.of.frame, call.address());
        let depth = outer.depth + 1;
        self.budget
            .limits
            .check_nesting(depth)
            .map_err(|limit| Error::new(limit).with_help("does a module call itself?"))?;
        let start = if target.is_installed { &self.root } else { outer };
        let relative_path = super::load::joined(&start.relative_path, &target.relative_path);
        self.budget.spend_bytes(JOB_BYTES + relative_path.as_os_str().len() as u64)?;
        self.budget.spend_members(address.len())?;
        let (caller, site) =
            (Some(call.clone()), self.graph.called(outer.site, call.of.item, folder));
        let frame = Rc::new(Frame {
            folder,
            address,
            relative_path,
            caller,
            depth,
            site,
            is_uncertain: call.is_uncertain(),
            is_installed: outer.is_installed || target.is_installed,
        });
        self.frames.borrow_mut().insert(identity, frame.clone());
        Ok(frame)
    }

    fn compute(&self, job: &Job<'a>, address: &Path) -> Result<Value> {
        self.budget.spend_steps(address.len() as u64)?;
        address
            .iter()
            .filter_map(PathStep::key)
            .try_for_each(|key| self.budget.spend_text(&key))?;
        let (of, value) = match job {
            Job::Expansion(of) => return self.expansion(of, address),
            Job::Changes(instance) => return self.will_change(instance, address).map(Value::from),
            Job::Whole(of) => (of, self.whole(of, address)?),
            Job::Column(of, name) => {
                (of, self.all_instances(of, |instance| self.with_only(instance, name.as_ref()))?)
            }
            Job::Instance(instance) => (&instance.of, self.instance(instance, address)?),
            Job::Argument(instance, (name, argument)) => {
                let compute = || self.argument(instance, name, argument);
                (&instance.of, self.overrides.or_computed(address, compute)?)
            }
        };
        let value = self.overrides.marked(&of.reader().address, address, value, self.budget)?;
        self.budget.admit(match (of.item.kind, &of.frame.caller) {
            (ItemKind::Variable, None) => with_secret_keys_unnamed(&value, &mut address.clone()),
            _ => value,
        })
    }

    fn whole(&self, of: &Declared<'a>, address: &Path) -> Result<Value> {
        match of.item.kind {
            ItemKind::Variable => self.variable(of, address),
            ItemKind::Local | ItemKind::Output => self.named_value(of, address),
            ItemKind::Resource | ItemKind::Call(_) => {
                self.all_instances(of, |instance| self.read(Job::Instance(instance)))
            }
        }
    }

    fn named_value(&self, of: &Declared<'a>, address: &Path) -> Result<Value> {
        let compute = || match of.item.settings.code("value") {
            Some(code) => self.evaluate(&of.frame, code, None),
            // That was reported when it was read.
            None => Ok(Value::unknown()),
        };
        let compute = || compute().and_then(|value| self.typed_output(of.item, value));
        let is_sensitive = self.flag(of.item, "sensitive")?.unwrap_or(false);
        Ok(self.overrides.or_computed(address, compute)?.sensitive_if(is_sensitive))
    }

    /// An unknown in place of a job that has failed, where that is called for.
    fn go_past(&self, job: &Job<'a>, error: Error, is_uncertain: bool) -> Result<Value> {
        let (of, address, _) = job.site();
        let call = match job {
            Job::Whole(of) if of.item.kind == ItemKind::Output => {
                of.frame.caller.as_ref().map(|call| &call.of)
            }
            _ => None,
        };
        if self.spares_installed && call.is_some_and(|call| self.is_installed(call)) {
            self.diagnostics.borrow_mut().extend(self.worklist.explained(error).into_warnings());
        } else if self.keeps_going && error.propagation() < Propagation::Cyclic {
            self.report(error, is_uncertain);
        } else {
            return Err(error);
        }
        Ok(Value::from(super::overrides::awaited(address)).sensitive_if(of.item.may_be_sensitive()))
    }

    pub fn is_installed(&self, call: &Declared<'a>) -> bool {
        self.graph.target(call.frame.site, call.item).is_some_and(|it| it.is_installed)
    }

    /// Notes an error of a listing. Code that may have no instance has only those that no value can mend.
    pub fn report(&self, error: Error, is_uncertain: bool) {
        if self.is_checking {
            let error = Some(error)
                .filter(|it| it.waits_for().is_none())
                .map(|it| self.worklist.explained(it));
            let found = error.map(|it| if is_uncertain { it.softened() } else { it });
            return self
                .diagnostics
                .borrow_mut()
                .extend(found.iter().flat_map(Error::diagnostics).cloned());
        }
        let is_sure = |it: &&Diagnostic| {
            !is_uncertain
                || matches!(it.kind(), ErrorKind::Undefined(_) | ErrorKind::UnknownFunction(_))
        };
        let error = self.worklist.explained(error);
        self.diagnostics.borrow_mut().extend(error.diagnostics().iter().filter(is_sure).cloned());
    }

    /// In a listing, an unknown in place of the part of a job that has failed with `error`.
    pub fn set_aside(&self, error: Error) -> Result<Value> {
        if !self.keeps_going || error.propagation() >= Propagation::Cyclic {
            return Err(error);
        }
        self.passed.borrow_mut().push(error);
        Ok(Value::unknown())
    }

    fn job(&self, number: JobId) -> Option<Job<'a>> {
        self.jobs.borrow().get(number).cloned()
    }
}

impl Jobs for Session<'_> {
    /// Nothing is guessed: an expression that has to wait asks for all that it refers to.
    fn inputs(&self, _: JobId, _: &mut Vec<JobId>) {}

    fn run(&self, number: JobId) -> Result<Value> {
        let job = self.job(number).ok_or_else(|| Error::internal("a job has no item"))?;
        let (of, address, location) = job.site();
        self.reader.set(Some((of.frame.site, of.item)));
        let outcome = self.compute(&job, &address);
        let placed = |error: Error| {
            let is_secret = matches!(&job, Job::Whole(of) if of.item.may_be_sensitive());
            let cost = DIAGNOSTIC_BYTES.saturating_mul(error.diagnostics().len() as u64);
            let excess = (!self.budget.is_spent()).then(|| self.budget.spend_bytes(cost).err());
            let error = excess.flatten().into_iter().fold(error, Error::and);
            let error = self.sandbox.place_at(error, location).under_key(&address);
            if is_secret || self.overrides.hides(&address) {
                error.involving_secret(true).without_excerpts()
            } else {
                error
            }
        };
        let passed = self.passed.take().into_iter().map(placed);
        let is_uncertain = of.frame.is_uncertain
            || matches!(&job, Job::Instance(it) | Job::Argument(it, _) if it.is_uncertain());
        let outcome = outcome.map_err(placed);
        if outcome.as_ref().is_err_and(|error| error.propagation() >= Propagation::Fatal) {
            return outcome;
        }
        // Of an installed module, a check covers only what the user's own code gives it.
        let is_given = of.item.kind == ItemKind::Variable
            && of.frame.caller.as_ref().is_some_and(|call| !call.of.frame.is_installed);
        if self.is_checking && of.frame.is_installed && !is_given {
            return outcome.or_else(|error| {
                if error.propagation() < Propagation::Cyclic {
                    Ok(Value::unknown())
                } else {
                    Err(error)
                }
            });
        }
        passed.for_each(|error| self.report(error, is_uncertain));
        outcome.or_else(|error| self.go_past(&job, error, is_uncertain))
    }

    fn describe(&self, number: JobId) -> Option<(String, Option<Location>)> {
        let job = self.job(number)?;
        let (_, address, location) = job.site();
        let name = match &job {
            Job::Instance(instance) if instance.key().is_none() => return None,
            Job::Expansion(_) => format!("the instances of {address}"),
            _ => address.to_string(),
        };
        Some((name, Some(location.clone())))
    }
}

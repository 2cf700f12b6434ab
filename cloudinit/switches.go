package cloudinit

// switchedOff reports whether anything tells cloud-init not to run.
func (e *evidence) switchedOff() bool {
	return e.disabledByFile || e.disabledByKernel || e.disabledByGenerator || e.units.disabledByEnvironment()
}

// switchedOffForCertain is switchedOff, less the cases in which a stage may yet run.
func (e *evidence) switchedOffForCertain() bool {
	switch {
	case e.hostHasSystemd() && e.status != nil:
		// User data may have set the switch. Old versions then carry on.
		return false
	case e.enabledByKernel && e.enabledByGenerator:
		// Before 23.4 the kernel argument overrides the file.
		return false
	default:
		return e.switchedOff()
	}
}

func (e *evidence) hostHasSystemd() bool { return e.systemdHost || e.units.answer.Asked }

// bootStatus returns cloud-init's code for what enabled or disabled it, and a description.
func (e *evidence) bootStatus() (code, description string) {
	switch {
	case e.unmounted != "" || e.podsOwnRoot:
		return "unknown", ""
	case e.noTrace && !e.switchedOff() && !e.units.Units[finalUnit].Exists():
		return "not-installed", "No trace of cloud-init was found"
	case e.enabledByKernel && e.hostHasSystemd() && !e.disabledByGenerator:
		return "enabled-by-kernel-command-line", "Enabled by the kernel argument " + enabledArgument
	case e.disabledByFile:
		return "disabled-by-marker-file", "Disabled by /" + disabledFile
	case e.disabledByKernel:
		return "disabled-by-kernel-command-line", "Disabled by the kernel argument " + disabledArgument
	case e.units.disabledByEnvironment():
		return "disabled-by-environment-variable", "Disabled by KERNEL_CMDLINE in systemd's environment"
	case e.disabledByGenerator:
		return "disabled-by-generator", "Disabled by its systemd generator"
	case e.enabledByGenerator:
		return "enabled-by-generator", "Enabled by its systemd generator"
	case !e.hostHasSystemd() && e.unreadable == "":
		return "enabled-by-sysvinit", "Enabled on a host without systemd"
	default:
		return "unknown", "Its systemd generator has left no marker"
	}
}

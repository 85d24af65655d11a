"""scikit-learn's estimator protocol, without the seconds that importing scikit-learn takes."""

import inspect
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, ClassVar, Self

from mcx._archive import Saveable


class Estimator(Saveable):
    """Parameters are the constructor's arguments, stored unchanged; fitted attributes end in ``_``."""

    _kind: ClassVar[str | None] = None  # "classifier", "transformer" or neither
    _keeps_fitted_arguments: ClassVar[bool] = False  # in a clone
    _fit_requests: Mapping[str, Any] = MappingProxyType({})

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments.

        Parameters
        ----------
        deep : bool, default True
            Accepted as scikit-learn's, without effect: a nested model's parameters are never listed.

        Returns
        -------
        dict
            Each argument's present value, by name.
        """
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change constructor arguments.

        Parameters
        ----------
        **params
            New values, by name. An unknown name raises ValueError.

        Returns
        -------
        self
        """
        known = self._defaults()
        for name, value in params.items():
            if name not in known:
                raise ValueError(
                    f"{type(self).__name__} has no parameter {name!r}; it has {', '.join(known)}"
                )
            setattr(self, name, value)
        return self

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        """Say which of `fit`'s arguments scikit-learn should pass on, when its metadata routing is enabled.

        Parameters
        ----------
        **requests
            By the argument's name, such as ``X_target=True``: True to get it, False not to, None to make it
            an error, or the other name under which it will be given.

        Returns
        -------
        self
        """
        known = self._fit_metadata()
        if unknown := [name for name in requests if name not in known]:
            raise TypeError(f"{type(self).__name__}.fit has no {unknown[0]!r} to request; it has {known}")
        self._fit_requests = {**self._fit_requests, **requests}
        return self

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn what `set_fit_request` asked for.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        routing = MetadataRequest(owner=type(self).__name__)
        for name in self._fit_metadata():
            routing.fit.add_request(param=name, alias=self._fit_requests.get(name))
        return routing

    def _fit_metadata(self) -> list[str]:
        """The optional arguments of `fit`, but for the labels."""
        parameters = inspect.signature(self.fit).parameters.values()  # type: ignore[attr-defined]
        return [each.name for each in parameters if each.default is not each.empty and each.name != "y"]

    def __sklearn_clone__(self) -> Self:
        from sklearn.base import clone

        params = self.get_params(deep=False)
        if not self._keeps_fitted_arguments:
            params = {name: clone(value, safe=False) for name, value in params.items()}
        twin = type(self)(**params)
        if self._fit_requests:
            twin._fit_requests = self._fit_requests
        return twin

    def __repr__(self) -> str:
        defaults = self._defaults()
        changed = (f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != repr(defaults.get(k)))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags, TransformerTags

        classifier, transformer = self._kind == "classifier", self._kind == "transformer"
        return Tags(
            estimator_type="classifier" if classifier else None,
            target_tags=TargetTags(required=not transformer),
            classifier_tags=ClassifierTags() if classifier else None,
            transformer_tags=TransformerTags(preserves_dtype=[]) if transformer else None,
            input_tags=InputTags(two_d_array=False, string=True),
        )

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
